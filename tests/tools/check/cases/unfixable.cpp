// A line must get the findings that its `finds:` mark names, and `--fix` must change none.

#include <memory>

#include <galpi/galpi.hpp>

#include "library.hpp"

using namespace galpi;

Task<int> save(int);
struct Pinned : std::suspend_always { const std::unique_ptr<int>& await_resume() { return value; } std::unique_ptr<int> value; };
#define SAVE save(1)

Task<> in_a_macro() { SAVE; co_return; }  // finds: forgotten-await
Task<> in_a_handler() { try { co_await save(1); } catch (int) { save(2); } }  // finds: forgotten-await
Task<> with_a_type() { Task<int> task = save(1); co_return; }  // finds: forgotten-await
void in_plain_code() { save(1); }  // finds: forgotten-await
Lazy<> in_another_library() { save(1); co_return 0; }  // finds: forgotten-await
Lazy<> move_only() { const auto& value = co_await Pinned(); co_return *value; }  // finds: dangling
void writes(Scope& scope, int n) { scope.launch([&] { ++n; }); }  // finds: child-borrow
