#include "lower/machine_printer.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/StringExtras.h>

namespace galpi::tool {
namespace {

std::string forwarded(const Object& parameter) {
  if (parameter.kind == Object::Kind::pack) {
    return "typename " + parameter.type + "::Sources(std::forward<decltype(" + parameter.name +
           ")>(" + parameter.name + ")...)";
  }
  if (parameter.type.ends_with('&') && !parameter.type.ends_with("&&")) return parameter.name;
  return "std::forward<" + parameter.type + ">(" + parameter.name + ")";
}

std::string slot_declaration(const Object& object) {
  const bool is_trivial =
      !object.number && object.ast_type->getBaseElementTypeUnsafe()->isRecordType();
  return (object.alignment == 0 ? "" : "alignas(" + std::to_string(object.alignment) + ") ") +
         (is_trivial ? "galpi_lowered::TrivialSlot<" : "galpi_lowered::Slot<") + object.type +
         "> " + object.member + ";";
}

class MachinePrinter {
 public:
  MachinePrinter(const Machine& machine, PrintOptions options)
      : machine_(&machine), names_(machine.names), options_(options), out_(machine, options) {
    for (const Object& object : machine.objects) {
      if (object.kind == Object::Kind::parameter || object.kind == Object::Kind::pack) {
        parameters_.push_back(&object);
      }
    }
  }

  std::string run() {
    // Several sources may compile a header's coroutine, not all of them lowered. Inside a lambda
    // that no user could have written, nothing that it declares has the symbol of something else.
    const bool is_shared = machine_->tokens->file() != sources().getMainFileID();
    if (is_shared) {
      locate_at_start();
      out_.write_line("return [&](galpi_lowered::Private) " +
                      std::string(machine_->ramp.is_wrapper ? "GALPI_LOWERED_WRAPPER " : "") +
                      "-> " + machine_->ramp.result_type + " {");
    }
    for (const Declaration& declaration : machine_->prelude) {
      out_.locate(declaration.line);
      out_.write_line(out_.render(declaration.code));
    }
    write_frame();
    write_resume_function();
    write_ramp();
    if (is_shared) out_.write_line("}({});");
    return out_.take_text().substr(1) + "\n";
  }

 private:
  [[nodiscard]] const clang::SourceManager& sources() const {
    return machine_->instance->getASTContext().getSourceManager();
  }
  void locate_at_start() { out_.locate(machine_->tokens->line(machine_->body_tokens.first)); }

  void write_frame() {
    std::vector<std::string> declared;
    std::vector<std::string> initialised;
    for (const Object* parameter : parameters_) {
      if (parameter->kind == Object::Kind::pack) {
        declared.push_back("galpi_lowered::PackSources&& " + parameter->name);
        initialised.push_back(parameter->member + "(std::move(" + parameter->name + "))");
        continue;
      }
      declared.push_back(parameter->type + (parameter->type.ends_with('&') ? " " : "&& ") +
                         parameter->name);
      initialised.push_back(parameter->member + "(" + forwarded(*parameter) + ")");
    }
    out_.locate_nowhere();
    out_.write_line("struct " + names_.frame_type + " : galpi_lowered::Header<" +
                    names_.promise_type + ", " + std::to_string(machine_->destructible_count) +
                    "> {");
    // Even an empty constructor keeps the slots from being zeroed.
    out_.write_line((declared.empty() ? "" : "explicit ") + names_.frame_type + "(" +
                    llvm::join(declared, ", ") + ")" + (declared.empty() ? "" : " : ") +
                    llvm::join(initialised, ", ") + " {}");
    if (options_.watched) {
      out_.write_line("~" + names_.frame_type + "() { galpi_lowered::watch::destroyed(this); }");
    }
    for (const Object* parameter : parameters_) {
      out_.write_line(parameter->type + " " + parameter->member + ";");
    }
    for (const auto& members : machine_->unions) {
      if (members.size() > 1) out_.write_line("union {");
      for (const ObjectId id : members) out_.write_line(slot_declaration(machine_->objects[id]));
      if (members.size() > 1) out_.write_line("};");
    }
    write_unwind_function();
    out_.write_line("};");
  }

  // The object as a member function of the frame names it.
  [[nodiscard]] std::string in_frame(const Object& object) const {
    if (object.kind != Object::Kind::part) return "*" + object.member;
    const ObjectId whole = std::get<piece::Value>(object.place.pieces().front()).object;
    return "(*" + machine_->objects[whole].member + ")" + object.place.text();
  }

  void write_unwind_function() {
    std::vector<const Object*> by_number(machine_->destructible_count);
    for (const Object& object : machine_->objects) {
      if (object.number) by_number[*object.number] = &object;
    }
    std::set<unsigned> stops;
    for_each_step(machine_->body, [&](const Step& each) {
      const auto* attempt = std::get_if<step::Attempt>(&each.action);
      if (attempt != nullptr && !attempt->guard.empty()) stops.insert(attempt->first_object);
    });
    out_.write_line("void unwind(unsigned " + names_.first + ") {");
    for (const Object* object : llvm::reverse(by_number)) {
      const std::string number = std::to_string(*object->number);
      out_.write_line("this->drop(" + number + ", " + in_frame(*object) + ");");
      if (*object->number > 0 && stops.contains(*object->number)) {
        out_.write_line("if (" + names_.first + " == " + number + ") return;");
      }
    }
    out_.write_line("}");
  }

  // The resume function's own slots, and a name for each variable.
  void write_locals() {
    const auto is_scratch = [](const Object& each) { return each.has_slot() && !each.is_in_frame; };
    if (llvm::any_of(machine_->objects, is_scratch)) {
      out_.write_line("struct {  // None of these outlives a suspension.");
      for (const Object& object : llvm::make_filter_range(machine_->objects, is_scratch)) {
        out_.write_line(slot_declaration(object));
      }
      out_.write_line("} " + names_.scratch + ";");
    }
    for (const Capture& capture : machine_->captures) {
      if (!capture.declaration.empty()) out_.write_line(capture.declaration);
    }
    // A debugger asks for variables that the code does not use, and for references too.
    const bool for_debugger = options_.line_directives;
    if (for_debugger && machine_->ramp.has_this) {
      out_.write_line("auto* const " + names_.self + " = this;");
    }
    for (const auto& [index, object] : llvm::enumerate(machine_->objects)) {
      const std::string storage = out_.storage(static_cast<ObjectId>(index));
      const bool is_parameter = object.kind == Object::Kind::parameter;
      if (!is_parameter && object.kind != Object::Kind::variable) continue;
      if (object.has_own_name() && (object.is_used || for_debugger)) {
        out_.write_line(object.reference_type() + " " + object.name + " = " +
                        (is_parameter ? "" : "*") + storage + ";");
      } else if (for_debugger && object.written != nullptr) {
        out_.write_line("auto& " + object.name + " = " + storage + ".pointer;");
      }
    }
  }

  void write_resume_function() {
    std::vector<std::string> captures;
    captures.reserve(machine_->captures.size());
    for (const Capture& capture : machine_->captures) captures.push_back(capture.text);
    const auto packs = llvm::make_filter_range(
        parameters_, [](const Object* each) { return each->kind == Object::Kind::pack; });
    // Making the lambda is the first thing that a call does, so a breakpoint on the function is
    // here.
    locate_at_start();
    out_.write_line("const auto " + names_.resume + " = [" + llvm::join(captures, ", ") + "](" +
                    names_.frame_type + "& " + names_.frame + ") -> galpi_lowered::Next {");
    out_.locate_nowhere();
    for (const Object* pack : packs) {
      out_.write_line("return " + names_.frame + "." + pack->member + ".apply([&](decltype(" +
                      pack->name + ")&&... " + pack->name + ") -> galpi_lowered::Next {");
    }
    out_.write_line("galpi_lowered::Run " + names_.run + "{" + names_.frame + ".label};");
    if (options_.watched) {
      out_.write_line("const galpi_lowered::watch::Turn " + names_.turn + "{&" + names_.frame +
                      ", " + names_.frame + ".label};");
    }
    write_locals();
    out_.write_line(machine_->catches ? "try {" : "{");
    if (machine_->catches && machine_->destructible_count > 0) {
      out_.write_line("const galpi_lowered::Unwind<" + names_.frame_type + "> " + names_.guard +
                      "{" + names_.frame + ", " + names_.run + ", 0};");
    }
    out_.write_dispatch(machine_->body);
    out_.write(machine_->body);
    out_.locate_nowhere();
    out_.close_block(machine_->catches ? "} catch (...) {" : "}");
    if (machine_->catches) {
      out_.write_line(names_.frame + ".finish();");
      out_.write_line(names_.frame + ".promise->unhandled_exception();");
      out_.write_line("}");
    }
    out_.write(machine_->end);
    out_.locate_nowhere();
    out_.write_line("return galpi_lowered::ended();");
    for ([[maybe_unused]] const Object* pack : packs) out_.write_line("});");
    locate_at_start();
    out_.write_line("};");
  }

  // What operator new and the promise's constructor are offered.
  [[nodiscard]] std::vector<std::string> arguments(bool from_frame) const {
    std::vector<std::string> texts;
    if (machine_->ramp.has_this) texts.emplace_back("*this");
    for (const Object* parameter : parameters_) {
      if (parameter->kind == Object::Kind::pack) {
        texts.push_back(parameter->name + "...");
      } else {
        texts.push_back(from_frame ? names_.frame + "." + parameter->member : parameter->name);
      }
    }
    return texts;
  }

  [[nodiscard]] std::string allocation() const {
    const Ramp& ramp = machine_->ramp;
    std::vector<std::string> passed{names_.machine + "::size()"};
    if (ramp.allocation_takes_arguments) llvm::append_range(passed, arguments(false));
    if (!ramp.promise_allocates && ramp.allocation_may_fail) passed.emplace_back("std::nothrow");
    return (ramp.promise_allocates ? names_.promise_type : "") + "::operator new(" +
           llvm::join(passed, ", ") + ")";
  }

  [[nodiscard]] std::string promise_construction() const {
    std::string code = "::new (" + names_.frame + ".promise) " + names_.promise_type;
    if (!machine_->ramp.promise_takes_arguments) return code;
    code += "(" + llvm::join(arguments(true), ", ") + ")";
    for (const Object* pack : parameters_) {
      if (pack->kind != Object::Kind::pack) continue;
      code = llvm::join_items("", names_.frame, ".", pack->member, ".apply([&](auto&&... ",
                              pack->name, ") { ", code, "; })");
    }
    return code;
  }

  [[nodiscard]] std::string report_creation() const {
    const clang::PresumedLoc place = sources().getPresumedLoc(machine_->written->getLocation());
    std::string call = "galpi_lowered::watch::created(&" + names_.frame + ", \"";
    llvm::raw_string_ostream out(call);
    out.write_escaped(place.getFilename()) << ':' << place.getLine() << ':' << place.getColumn()
                                           << "\", " << names_.machine << "::size());";
    return call;
  }

  void write_ramp() {
    locate_at_start();
    out_.write_line("using " + names_.machine + " = galpi_lowered::Machine<" + names_.frame_type +
                    ", decltype(" + names_.resume +
                    "), galpi_lowered::HandsOver::" + (machine_->hands_over ? "yes" : "no") + ">;");
    out_.write_line("galpi_lowered::Ramp<" + names_.machine + "> " + names_.ramp + "{" +
                    allocation() + "};");
    if (machine_->ramp.allocation_may_fail) {
      out_.write_line("if (" + names_.ramp + ".memory == nullptr) return " + names_.promise_type +
                      "::get_return_object_on_allocation_failure();");
    }
    std::string creation = "galpi_lowered::create(" + names_.ramp + ", " + names_.resume;
    for (const Object* parameter : parameters_) creation += ", " + forwarded(*parameter);
    out_.write_line(names_.frame_type + "& " + names_.frame + " = " + creation + ");");
    if (options_.watched) out_.write_line(report_creation());
    out_.write_line(promise_construction() + ";");
    out_.write_line("return galpi_lowered::start<" + machine_->ramp.result_type + ">(" +
                    names_.ramp + ", [&" + names_.frame + "](galpi_lowered::Run " + names_.run +
                    ") -> galpi_lowered::Next {");
    out_.write(machine_->start);
    out_.write_line("return " + names_.frame + ".handle();");
    out_.write_line("});");
  }

  const Machine* machine_;
  OwnNames names_;
  PrintOptions options_;
  StepPrinter out_;
  std::vector<const Object*> parameters_;
};

}  // namespace

std::string print_machine(const Machine& machine, PrintOptions options) {
  return MachinePrinter(machine, options).run();
}

}  // namespace galpi::tool
