// Values, references and method look-up.

#include <galpi/jni/detail/values.hpp>

#include <limits>
#include <stdexcept>

#include <galpi/jni/java_object.hpp>
#include <galpi/jni/methods.hpp>

#include "bridge.hpp"

namespace galpi {
namespace detail {
namespace {

jsize java_size(std::size_t size) {
  if (size > static_cast<std::size_t>(std::numeric_limits<jsize>::max())) {
    throw std::length_error("Java holds at most 2147483647 elements, and this has " +
                            std::to_string(size));
  }
  return static_cast<jsize>(size);
}

}  // namespace

void require_instance(JNIEnv* env, jobject object, jclass type) {
  if (object && env->IsInstanceOf(object, type)) return;
  static const BridgeMethod<void> require(env, "require", "(Ljava/lang/Object;Ljava/lang/Class;)V");
  require(env, object, type);
}

jobject box(JNIEnv* env, char code, jlong bits) {
  static const BridgeMethod<jobject> method(env, "box", "(CJ)Ljava/lang/Object;");
  return method(env, static_cast<jchar>(code), bits);
}

jlong unbox(JNIEnv* env, jobject boxed) {
  static const BridgeMethod<jlong> method(env, "unbox", "(Ljava/lang/Object;)J");
  return method(env, boxed);
}

jobject box_all(JNIEnv* env, char code, std::span<const jlong> bits) {
  static const BridgeMethod<jobject> method(env, "boxAll", "(C[J)Ljava/util/List;");
  LocalFrame frame(env);
  const jsize size = java_size(bits.size());
  jlongArray array = env->NewLongArray(size);
  check_java_exception(env);
  env->SetLongArrayRegion(array, 0, size, bits.data());
  return frame.leave_with(method(env, static_cast<jchar>(code), array));
}

std::vector<jlong> unbox_all(JNIEnv* env, jobject list, jclass type) {
  static const BridgeMethod<jlongArray> method(env, "unboxAll",
                                               "(Ljava/util/List;Ljava/lang/Class;)[J");
  const LocalFrame frame(env);
  jlongArray array = method(env, list, type);
  std::vector<jlong> bits(env->GetArrayLength(array));
  env->GetLongArrayRegion(array, 0, java_size(bits.size()), bits.data());
  return bits;
}

jobjectArray new_object_array(JNIEnv* env, std::size_t size) {
  jobjectArray array = env->NewObjectArray(java_size(size), jvm().object, nullptr);
  check_java_exception(env);
  return array;
}

jobject array_to_list(JNIEnv* env, jobjectArray array) {
  static const BridgeMethod<jobject> method(env, "toList", "([Ljava/lang/Object;)Ljava/util/List;");
  return method(env, array);
}

jobjectArray list_to_array(JNIEnv* env, jobject list) {
  static const BridgeMethod<jobjectArray> method(env, "toArray",
                                                 "(Ljava/util/List;)[Ljava/lang/Object;");
  return method(env, list);
}

jobject new_byte_array(JNIEnv* env, std::span<const std::byte> bytes) {
  const jsize size = java_size(bytes.size());
  jbyteArray array = env->NewByteArray(size);
  check_java_exception(env);
  env->SetByteArrayRegion(array, 0, size, reinterpret_cast<const jbyte*>(bytes.data()));
  return array;
}

void read_byte_array(JNIEnv* env, jobject array, std::span<std::byte> bytes) {
  env->GetByteArrayRegion(static_cast<jbyteArray>(array), 0, java_size(bytes.size()),
                          reinterpret_cast<jbyte*>(bytes.data()));
}

jobject new_string(JNIEnv* env, std::string_view utf8) {
  static const BridgeMethod<jobject> decode(env, "decode", "([B)Ljava/lang/String;");
  LocalFrame frame(env);
  return frame.leave_with(decode(env, new_byte_array(env, std::as_bytes(std::span(utf8)))));
}

jobject new_string(JNIEnv* env, std::u16string_view utf16) {
  jobject text =
      env->NewString(reinterpret_cast<const jchar*>(utf16.data()), java_size(utf16.size()));
  check_java_exception(env);
  return text;
}

std::string read_utf8(JNIEnv* env, jobject string) {
  static const BridgeMethod<jbyteArray> encode(env, "encode", "(Ljava/lang/String;)[B");
  const LocalFrame frame(env);
  jbyteArray bytes = encode(env, string);
  std::string text(env->GetArrayLength(bytes), '\0');
  read_byte_array(env, bytes, std::as_writable_bytes(std::span(text)));
  return text;
}

std::u16string read_utf16(JNIEnv* env, jobject string) {
  auto* const from = static_cast<jstring>(string);
  std::u16string text(env->GetStringLength(from), u'\0');
  env->GetStringRegion(from, 0, java_size(text.size()), reinterpret_cast<jchar*>(text.data()));
  return text;
}

std::string class_descriptor(const char* java_class) {
  return *java_class == '[' ? java_class : 'L' + std::string(java_class) + ';';
}

jmethodID find_method(JNIEnv* env, jclass type, const char* name, const std::string& signature) {
  jmethodID method = env->GetMethodID(type, name, signature.c_str());
  check_java_exception(env);
  return method;
}

jmethodID find_method_of(JNIEnv* env, jobject object, const char* name,
                         const std::string& signature) {
  require_instance(env, object, jvm().object);
  return find_method(env, env->GetObjectClass(object), name, signature);
}

}  // namespace detail

JavaObject::JavaObject(JNIEnv* env, jobject object) {
  if (object) reference_.reset(detail::new_global(env, object), detail::delete_global);
}

}  // namespace galpi
