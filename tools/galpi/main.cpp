#include <llvm/Support/InitLLVM.h>

#include <cstddef>

#include "bind/bind_command.hpp"
#include "check/check_command.hpp"
#include "driver/command.hpp"
#include "explain/explain_command.hpp"
#include "lower/compile_command.hpp"
#include "lower/lower_command.hpp"

int main(int argc, const char** argv) {
  using namespace galpi::tool;
  const llvm::InitLLVM llvm_runtime(argc, argv);
  LowerCommand lower;
  CompileCommand compile;
  ExplainCommand explain;
  CheckCommand check;
  BindCommand bind;
  return static_cast<int>(Command::dispatch({&lower, &compile, &explain, &check, &bind},
                                            {argv, static_cast<std::size_t>(argc)}));
}
