// A coroutine with a stack of its own, for Java to resume. A Generator<int> would do as well.

#include <galpi/fiber.hpp>
#include <galpi/jni.hpp>

using namespace galpi;

namespace {

StackfulGenerator<int> tens(int last) {
  return StackfulGenerator<int>([last](auto& yield) {
    for (int value = 10; value <= last; value += 10) yield(value);
  });
}

}  // namespace

extern "C" JNIEXPORT jint JNI_OnLoad(JavaVM* vm, void* /*reserved*/) {
  return bind_natives(vm, "Tens", {native_method<tens>("tens")});
}
