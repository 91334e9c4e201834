#include "explain/outline.hpp"

#include <clang/AST/ASTContext.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include <map>

#include "driver/types.hpp"
#include "lower/directives.hpp"
#include "lower/splice.hpp"

namespace galpi::tool {
namespace {

// `Type& name`, where Clang would write `Type &name`.
std::string declarator(clang::QualType type, const std::string& name,
                       const clang::PrintingPolicy& policy) {
  std::string text;
  llvm::raw_string_ostream out(text);
  type.print(out, policy, name);
  if (!text.ends_with(name)) return text;
  const llvm::StringRef before = llvm::StringRef(text).drop_back(name.size());
  const llvm::StringRef core = before.rtrim("*&");
  return (core.rtrim() + before.substr(core.size())).str() + (name.empty() ? "" : " " + name);
}

// The type of a variable as it is written, which may hold `auto`.
clang::QualType type_as_written(const Object& object) {
  const auto* variable = llvm::dyn_cast_or_null<clang::VarDecl>(object.written);
  return variable != nullptr && variable->getTypeSourceInfo() != nullptr
             ? variable->getTypeSourceInfo()->getType()
             : object.ast_type;
}

class Outliner {
 public:
  explicit Outliner(const Machine& machine)
      : machine_(&machine),
        tokens_(machine.tokens),
        policy_(printing_policy(machine.instance->getASTContext())),
        result_(unused_name("result")),
        label_(unused_name("label")) {}

  std::vector<OutlineLine> run() {
    add_case(0);
    depth_ = case_depth + 1;
    add(machine_->body);
    std::vector<OutlineLine> cases = std::exchange(lines_, {});

    depth_ = 0;
    add_line("// An outline, for reading. `galpi lower` gives the code that compiles.");
    add_line("struct Frame {");
    depth_ = 1;
    add_line("int " + label_ + " = 0;").member = "label";
    add_members();
    depth_ = 0;
    add_line("};");
    add_line("switch (" + label_ +
             ") {  // Each resumption starts here, with what was awaited in `" + result_ + "`.");
    llvm::append_range(lines_, cases);
    add_line("}");
    return std::move(lines_);
  }

 private:
  static constexpr unsigned case_depth = 1;
  static constexpr std::size_t comfortable_width = 80;

  [[nodiscard]] std::string unused_name(std::string name) const {
    const auto is_used = [&] {
      for (unsigned i = machine_->body_tokens.first; i <= machine_->body_tokens.last; ++i) {
        if (tokens_->identifier(i) == name && !tokens_->is_qualified(i)) return true;
      }
      return llvm::any_of(machine_->objects, [&](const Object& each) { return each.name == name; });
    };
    while (is_used()) name += '_';
    return name;
  }

  // Returns the last line that it adds.
  OutlineLine& add_line(const std::string& text, std::optional<unsigned> label = {}) {
    for (const llvm::StringRef line : llvm::split(text, '\n')) {
      const std::string indent(line.rtrim().empty() ? 0 : 2 * depth_, ' ');
      lines_.push_back({.text = indent + line.rtrim().str(), .label = label});
    }
    return lines_.back();
  }

  void add_members() {
    for (const auto& [index, object] : llvm::enumerate(machine_->objects)) {
      const bool is_parameter =
          object.kind == Object::Kind::parameter || object.kind == Object::Kind::pack;
      const bool is_variable = object.kind == Object::Kind::variable && object.is_in_frame;
      if (!is_parameter && !is_variable && !named_values_.contains(static_cast<ObjectId>(index))) {
        continue;
      }
      const clang::QualType type = type_as_written(object);
      std::string line = declarator(type, object.name, policy_) + ";";
      if (object.kind == Object::Kind::variable && object.written == nullptr) {
        line = "auto " + object.name + ";  // for a range-based loop";
      } else if (llvm::isa_and_nonnull<clang::BindingDecl>(object.written)) {
        line = "auto& " + object.name + ";  // " +
               declarator(type.getNonReferenceType().getCanonicalType(), "", policy_);
      } else if (!object.is_pack() &&
                 (type->isDependentType() || type->getContainedDeducedType())) {
        line += "  // " + declarator(object.ast_type, "", policy_);
      }
      add_line(line).member = object.name;
    }
    std::vector<std::string> captured;
    for (const Object& object : machine_->objects) {
      if (object.kind == Object::Kind::captured || object.kind == Object::Kind::captured_pack) {
        captured.push_back(object.name);
      }
    }
    if (!captured.empty()) add_line("// In the lambda's closure: " + llvm::join(captured, ", "));
  }

  // The user's tokens, with names for what earlier steps computed. Later lines are indented as they
  // are in the source, beside the first.
  [[nodiscard]] std::string text_of(Span span) const {
    std::vector<Edit> edits;
    for (auto known = replaced_.lower_bound(span.first);
         known != replaced_.end() && known->first <= span.last; ++known) {
      const Edit& edit = known->second;
      if (span.contains(edit.span) && (edits.empty() || edits.back().span.last < edit.span.first)) {
        edits.push_back(edit);
      }
    }
    const llvm::StringRef before = tokens_->source().take_front(tokens_->offset(span.first));
    const llvm::StringRef indent =
        before.substr(before.rfind('\n') + 1).take_while([](char c) { return llvm::isSpace(c); });
    const std::string text = splice_text(
        *tokens_, span, edits, [&](unsigned token) { return active_gap(*tokens_, token, false); },
        Purpose::reading);
    std::vector<llvm::StringRef> lines;
    for (llvm::StringRef line : llvm::split(text, '\n')) {
      line.consume_front(indent);
      lines.push_back(line);
    }
    return llvm::join(lines, "\n");
  }

  [[nodiscard]] std::string text_of(const Phrase& phrase) const {
    return phrase.source ? text_of(*phrase.source) : "";
  }

  void replace(Span span, std::string text) { replaced_[span.first] = {span, std::move(text)}; }

  void add(const Steps& steps) {
    for (const Step& each : steps) {
      std::visit([this](const auto& action) { this->add(action); }, each.action);
    }
  }

  void add_block(const std::string& head, const Steps& steps) {
    add_line(head + "{");
    const llvm::SaveAndRestore deeper(depth_, depth_ + 1);
    add(steps);
  }

  void add_case(unsigned label) {
    const bool is_in_switch = switch_depth_ > 0;
    const llvm::SaveAndRestore outer(depth_, case_depth);
    add_line(
        "case " + std::to_string(label) + ":" + (is_in_switch ? "  // of the outer switch" : ""),
        label);
  }

  [[nodiscard]] std::string leave_at(std::size_t label) const {
    return label_ + " = " + std::to_string(label) + "; return;";
  }

  [[nodiscard]] std::string ending(const step::Finish& finish) const {
    const bool has_value = finish.source && finish.source->last > finish.source->first + 1;
    return "finish(" +
           (has_value ? text_of(Span{finish.source->first + 1, finish.source->last - 1}) : "") +
           "); " + leave_at(machine_->labels.size() - 1);
  }

  // A statement that is copied whole, but for any `co_return` in it.
  [[nodiscard]] std::string copied(const Phrase& statement) {
    for (const Code::Piece& part : statement.code.pieces()) {
      const auto* nested = std::get_if<piece::Nested>(&part);
      if (nested == nullptr) continue;
      for_each_step(*nested->steps, [&](const Step& each) {
        const auto* finish = std::get_if<step::Finish>(&each.action);
        if (finish == nullptr) return;
        const bool is_alone = tokens_->is(finish->source->first - 1, clang::tok::r_paren) ||
                              tokens_->is(finish->source->first - 1, clang::tok::kw_else);
        replace(*finish->source, is_alone ? "{ " + ending(*finish) + " }" : ending(*finish));
      });
    }
    return text_of(statement);
  }

  void add(const step::Space& space) {
    bool is_beside = true;
    for (const llvm::StringRef line : llvm::split(space.text, '\n')) {
      const llvm::StringRef comment = line.trim();
      if (comment.starts_with("//") && is_beside) {
        lines_.back().text += "  " + comment.str();
      } else if (comment.starts_with("//")) {
        add_line(comment.str());
      }
      is_beside = false;
    }
  }

  void add(const step::Release& /*release*/) {}
  void add(const step::Jump& /*jump*/) {}  // Each is inside a statement that is copied.

  void add(const step::Copy& copy) {
    if (!copy.statement.source) return;
    const unsigned first = copy.statement.source->first;
    const bool is_case =
        tokens_->is(first, clang::tok::kw_case) || tokens_->is(first, clang::tok::kw_default);
    const llvm::SaveAndRestore outer(depth_, is_case ? depth_ - 1 : depth_);
    const std::string text = copied(copy.statement);
    add_line(text.ends_with(';') || text.ends_with('}') ? text : text + ";");
  }

  void add(const step::Evaluate& evaluate) {
    const std::string text = text_of(evaluate.expression);
    if (!text.empty() && text != result_) add_line(text + ";");
  }

  // A temporary gets a line only if it has to wait for a suspension that it is no part of.
  [[nodiscard]] bool waits(const Object& temporary, Span source) const {
    if (!temporary.is_in_frame || !temporary.first_label) return false;
    const auto& awaited = machine_->labels[*temporary.first_label].source;
    return awaited && !awaited->contains(source);
  }

  void add(const step::Construct& construct) {
    const Object& object = machine_->objects[construct.object];
    const std::optional<Span> source = construct.construction.source;
    if (object.kind == Object::Kind::temporary) {
      if (!source || !waits(object, *source)) return;
      add_line(object.name + " = " + text_of(*source) + ";");
      replace(*source, object.name);
      named_values_.insert(construct.object);
    } else if (object.written != nullptr && !llvm::isa<clang::BindingDecl>(object.written)) {
      add_variable(object, construct.construction);
    }
  }

  void add_variable(const Object& object, const Phrase& construction) {
    const auto& variable = llvm::cast<clang::VarDecl>(*object.written);
    if (variable.isCXXForRangeDecl()) return;
    const clang::QualType type = type_as_written(object);
    std::string value = text_of(construction);
    const bool is_bracketed =
        variable.isDirectInit() && !value.empty() &&
        (variable.getInitStyle() == clang::VarDecl::ListInit || object.ast_type->isRecordType()) &&
        (value.starts_with('(') || value.starts_with('{'));
    const std::string name = object.source_name;
    if (const auto* whole = llvm::dyn_cast<clang::DecompositionDecl>(&variable)) {
      std::vector<llvm::StringRef> names;
      for (const clang::BindingDecl* binding : whole->bindings())
        names.push_back(binding->getName());
      add_line("[" + llvm::join(names, ", ") + "] = " + value + ";");
    } else if (!object.is_in_frame) {
      add_line(declarator(type, name, policy_) + (is_bracketed || value.empty() ? "" : " = ") +
               value + ";");
    } else if (!construction.code.empty()) {
      if (value.empty()) value = "{}";
      if (value.starts_with('(') && is_bracketed) {
        value = declarator(type.getUnqualifiedType(), "", policy_) + value;
      }
      add_line(name + " = " + value + ";" +
               (object.name == name ? "" : "  // saved as " + object.name));
    }
  }

  void add(const step::Suspend& suspend) {
    const Span whole = *machine_->labels[suspend.label].source;
    const bool yields = tokens_->is(whole.first, clang::tok::kw_co_yield);
    const std::string wait =
        (yields ? "yield(" : "await(") + text_of(Span{whole.first + 1, whole.last}) + ");";
    const std::string leave = leave_at(suspend.label);
    const bool fits = wait.find('\n') == std::string::npos &&
                      wait.size() + leave.size() + (std::size_t{2} * depth_) < comfortable_width;
    add_line(wait + (fits ? " " : "\n") + leave, suspend.label);
    add_case(suspend.label);
    replace(whole, result_);
  }

  void add(const step::BreakUnless& test) {
    add_line("if (!" + as_postfix(text_of(test.condition)).text() + ") break;");
  }

  void add(const step::Finish& finish) {
    add_line(ending(finish), static_cast<unsigned>(machine_->labels.size() - 1));
  }

  void add(const step::Landing& landing) {
    if (landing.is_written) add_line(landing.label + ":");
  }

  void add(const step::Case& choice) {
    const llvm::SaveAndRestore outer(depth_, depth_ - 1);
    add_line(text_of(choice.label));
  }

  void add(const step::Block& block) {
    if (!block.is_written) return add(block.steps);
    add_block("", block.steps);
    add_line("}");
  }

  void add(const step::Branch& branch, const std::string& before = "") {
    const std::size_t start = lines_.size();
    const Code test = text_of(branch.condition);
    add_block(before + "if (" + (branch.is_negated ? "!" + as_postfix(test) : test).text() + ") ",
              branch.then.steps);
    if (const Step* chained = branch.chained(); chained != nullptr && branch.is_written) {
      return add(std::get<step::Branch>(chained->action), "} else ");
    }
    if (branch.otherwise) add_block("} else ", branch.otherwise->steps);
    // The arms of an expression may only make temporaries, which are not shown.
    if (!branch.is_written && lines_.size() == start + (branch.otherwise ? 2 : 1)) {
      lines_.resize(start);
    } else {
      add_line("}");
    }
  }

  void add(const step::Loop& loop) {
    using Form = step::Loop::Form;
    const std::string test = text_of(loop.condition);
    const std::string next = text_of(loop.step);
    const auto spaced = [](const std::string& part) { return part.empty() ? "" : " " + part; };
    add_block(loop.range_header               ? "for (" + text_of(*loop.range_header) + " "
              : loop.form == Form::do_loop    ? "do "
              : loop.form == Form::while_loop ? "while (" + test + ") "
                                              : "for (;" + spaced(test) + ";" + spaced(next) + ") ",
              loop.body.steps);
    add_line(loop.form == Form::do_loop ? "} while (" + test + ");" : "}");
  }

  void add(const step::Switch& choice) {
    const llvm::SaveAndRestore inside(switch_depth_, switch_depth_ + 1);
    add_line("switch (" + text_of(choice.condition) + ") {");
    {
      const llvm::SaveAndRestore deeper(depth_, depth_ + 2);
      add(choice.body.steps);
    }
    add_line("}");
  }

  void add(const step::Attempt& attempt) {
    add_block("try ", attempt.body.steps);
    add_line("} " + copied(attempt.handlers));
  }

  const Machine* machine_;
  const Tokens* tokens_;
  clang::PrintingPolicy policy_;
  std::string result_;
  std::string label_;
  std::vector<OutlineLine> lines_;
  unsigned depth_ = 0;
  unsigned switch_depth_ = 0;
  std::map<unsigned, Edit> replaced_;  ///< By first token.
  llvm::DenseSet<ObjectId> named_values_;
};

}  // namespace

std::vector<OutlineLine> outline(const Machine& machine) { return Outliner(machine).run(); }

}  // namespace galpi::tool
