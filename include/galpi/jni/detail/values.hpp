#pragma once

#include <jni.h>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// The compiled half of the converters. Each function throws what Java raises.

namespace galpi::detail {

/// Throws: Java's NullPointerException or ClassCastException unless `object` is a `type`.
void require_instance(JNIEnv* env, jobject object, jclass type);

jobject box(JNIEnv* env, char code, jlong bits);
jlong unbox(JNIEnv* env, jobject boxed);

jobject box_all(JNIEnv* env, char code, std::span<const jlong> bits);
std::vector<jlong> unbox_all(JNIEnv* env, jobject list, jclass type);

jobjectArray new_object_array(JNIEnv* env, std::size_t size);
jobject array_to_list(JNIEnv* env, jobjectArray array);
jobjectArray list_to_array(JNIEnv* env, jobject list);

jobject new_byte_array(JNIEnv* env, std::span<const std::byte> bytes);
void read_byte_array(JNIEnv* env, jobject array, std::span<std::byte> bytes);

jobject new_string(JNIEnv* env, std::string_view utf8);
jobject new_string(JNIEnv* env, std::u16string_view utf16);
std::string read_utf8(JNIEnv* env, jobject string);
std::u16string read_utf16(JNIEnv* env, jobject string);

}  // namespace galpi::detail
