#pragma once

#include <jni.h>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <galpi/platform/compiler.hpp>

// The compiled half of the converters. Each function throws what Java raises.

namespace galpi::detail {

/// Throws: Java's NullPointerException or ClassCastException unless `object` is a `type`.
GALPI_API void require_instance(JNIEnv* env, jobject object, jclass type);

GALPI_API jobject box(JNIEnv* env, char code, jlong bits);
GALPI_API jlong unbox(JNIEnv* env, jobject boxed);

GALPI_API jobject box_all(JNIEnv* env, char code, std::span<const jlong> bits);
GALPI_API std::vector<jlong> unbox_all(JNIEnv* env, jobject list, jclass type);

GALPI_API jobjectArray new_object_array(JNIEnv* env, std::size_t size);
GALPI_API jobject array_to_list(JNIEnv* env, jobjectArray array);
GALPI_API jobjectArray list_to_array(JNIEnv* env, jobject list);

GALPI_API jobject new_byte_array(JNIEnv* env, std::span<const std::byte> bytes);
GALPI_API void read_byte_array(JNIEnv* env, jobject array, std::span<std::byte> bytes);

GALPI_API jobject new_string(JNIEnv* env, std::string_view utf8);
GALPI_API jobject new_string(JNIEnv* env, std::u16string_view utf16);
GALPI_API std::string read_utf8(JNIEnv* env, jobject string);
GALPI_API std::u16string read_utf16(JNIEnv* env, jobject string);

}  // namespace galpi::detail
