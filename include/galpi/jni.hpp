#pragma once

// Everything in galpi::jni.

#include <galpi/jni/bind.hpp>
#include <galpi/jni/callbacks.hpp>
#include <galpi/jni/convert.hpp>
#include <galpi/jni/environment.hpp>
#include <galpi/jni/handles.hpp>
#include <galpi/jni/java_object.hpp>
#include <galpi/jni/methods.hpp>
