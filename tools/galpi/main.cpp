#include <llvm/Support/InitLLVM.h>

#include <cstddef>

#include "check/check_command.hpp"
#include "driver/command.hpp"
#include "explain/explain_command.hpp"
#include "lower/lower_command.hpp"

int main(int argc, const char** argv) {
  using namespace galpi::tool;
  const llvm::InitLLVM llvm_runtime(argc, argv);
  LowerCommand lower;
  CompileCommand compile;
  ExplainCommand explain;
  CheckCommand check;
  return static_cast<int>(Command::dispatch({&lower, &compile, &explain, &check},
                                            {argv, static_cast<std::size_t>(argc)}));
}
