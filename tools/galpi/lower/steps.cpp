#include "lower/steps.hpp"

namespace galpi::tool {

const Step* step::Branch::chained() const {
  const bool is_chain = otherwise && otherwise->steps.size() == 1 &&
                        std::holds_alternative<Branch>(otherwise->steps.front().action);
  return is_chain ? &otherwise->steps.front() : nullptr;
}

void for_each_part(const Step& whole, StepParts visit) {
  const auto in_loop = [&](const step::Loop& loop) {
    const bool tests_last = loop.form == step::Loop::Form::do_loop;
    if (tests_last) visit.steps(loop.body.steps);
    visit.code(loop.condition.code);
    visit.code(loop.step.code);
    if (!tests_last) visit.steps(loop.body.steps);
  };
  const auto in_branch = [&](const step::Branch& branch) {
    visit.code(branch.condition.code);
    visit.steps(branch.then.steps);
    if (branch.otherwise) visit.steps(branch.otherwise->steps);
  };
  const auto in_switch = [&](const step::Switch& choice) {
    visit.code(choice.condition.code);
    visit.steps(choice.body.steps);
  };
  const auto in_attempt = [&](const step::Attempt& attempt) {
    visit.steps(attempt.body.steps);
    visit.code(attempt.handlers.code);
  };
  std::visit(Overloaded{[&](const step::Copy& each) { visit.code(each.statement.code); },
                        [&](const step::Evaluate& each) { visit.code(each.expression.code); },
                        [&](const step::Construct& each) { visit.code(each.construction.code); },
                        [&](const step::Suspend& each) { visit.code(each.awaiter); },
                        [&](const step::BreakUnless& each) { visit.code(each.condition.code); },
                        [&](const step::Case& each) { visit.code(each.label.code); },
                        [&](const step::Block& each) { visit.steps(each.steps); }, in_loop,
                        in_branch, in_switch, in_attempt, [](const auto&) {}},
             whole.action);
}

void for_each_step(const Steps& steps, llvm::function_ref<void(const Step&)> visit) {
  const auto in_steps = [&](const Steps& inner) { for_each_step(inner, visit); };
  const auto in_code = [&](const Code& code) {
    for (const Code::Piece& part : code.pieces()) {
      if (const auto* nested = std::get_if<piece::Nested>(&part)) in_steps(*nested->steps);
    }
  };
  for (const Step& each : steps) {
    visit(each);
    for_each_part(each, {.code = in_code, .steps = in_steps});
  }
}

}  // namespace galpi::tool
