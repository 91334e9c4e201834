#include "check/known_blockers.hpp"

#include <cstddef>
#include <optional>

namespace galpi::tool::check {
namespace {

bool is_future(const CXXRecordDecl* record) {
  return is_std(record, {"future", "shared_future", "__basic_future"});
}

// `future.wait_for(0s)`, which only asks.
bool is_poll(const Stmt* node) {
  const Call call(node);
  if (!is_named(call.callee, {"wait_for"}) || !is_future(class_of(call.callee))) return false;
  return find_in(call.arguments.front(), [](const Stmt* part) {
           if (const auto* number = dyn_cast<IntegerLiteral>(part)) return number->getValue() == 0;
           if (!isa<UserDefinedLiteral>(part)) return is_named(Call(part).callee, {"zero"});
           Expr::EvalResult length;
           const auto* literal = cast<UserDefinedLiteral>(part);
           return literal->EvaluateAsRValue(length, literal->getCalleeDecl()->getASTContext()) &&
                  length.Val.isStruct() && length.Val.getStructNumFields() == 1 &&
                  length.Val.getStructField(0).isInt() &&
                  length.Val.getStructField(0).getInt() == 0;
         }) != nullptr;
}

bool is_zero(const Expr* argument, const ASTContext& context) {
  const auto value = argument->isValueDependent() || !argument->getType()->isIntegerType()
                         ? std::nullopt
                         : argument->getIntegerConstantExpr(context);
  return value && *value == 0;
}

// Calls that block or not, by their arguments.
bool c_call_blocks(const Call& call) {
  const ASTContext& context = call.callee->getASTContext();
  const auto is_zero_at = [&](std::size_t index) {
    return index < call.arguments.size() && is_zero(call.arguments[index], context);
  };
  // Options are taken to hold WNOHANG.
  if (is_named(call.callee, {"waitpid", "wait4"})) return is_zero_at(2);
  if (is_named(call.callee, {"poll"})) return !is_zero_at(2);
  if (is_named(call.callee, {"epoll_wait", "epoll_pwait", "curl_multi_wait", "curl_multi_poll"})) {
    return !is_zero_at(3);
  }
  if (is_named(call.callee, {"select", "pselect"})) {
    return call.arguments.size() > 4 &&
           call.arguments[4]->isNullPointerConstant(call.callee->getASTContext(),
                                                    Expr::NPC_ValueDependentIsNotNull) != 0;
  }
  if (is_named(call.callee, {"fgets", "fgetc", "getc", "fread", "fscanf", "getline"})) {
    return llvm::any_of(call.arguments,
                        [](const Expr* each) { return is_named(named_by(each), {"stdin"}); });
  }
  return is_named(call.callee, {"system",
                                "pclose",
                                "pause",
                                "wait",
                                "sigwait",
                                "sigsuspend",
                                "getchar",
                                "scanf",
                                "fsync",
                                "fdatasync",
                                "getaddrinfo",
                                "getnameinfo",
                                "gethostbyname",
                                "gethostbyname_r",
                                "gethostbyaddr",
                                "sem_wait",
                                "sem_timedwait",
                                "pthread_join",
                                "pthread_cond_wait",
                                "pthread_cond_timedwait",
                                "pthread_barrier_wait",
                                "PQconnectdb",
                                "PQconnectdbParams",
                                "PQsetdbLogin",
                                "PQreset",
                                "PQping",
                                "PQexec",
                                "PQexecParams",
                                "PQprepare",
                                "PQexecPrepared",
                                "curl_easy_perform",
                                "mysql_real_connect",
                                "mysql_query",
                                "mysql_real_query",
                                "mysql_stmt_execute",
                                "redisConnect",
                                "redisCommand",
                                "redisCommandArgv"});
}

bool asio_call_blocks(const Call& call, const Outline& outline) {
  const Function callee = call.callee;
  if (call.object == nullptr) return is_named(callee, {"read", "read_until", "write", "connect"});
  if (is_named(callee, {"connect"})) {
    // Without a connection, this only notes the address.
    const QualType type = bare(call.object)->getType();
    return !has_word(class_of(type->isPointerType() ? type->getPointeeType() : type),
                     {"datagram", "raw"});
  }
  if (is_named(callee, {"accept", "read_some", "write_some", "receive", "receive_from"})) {
    // Code for a non-blocking socket asks whether it is ready, or looks for would_block.
    const auto takes_error = [](const Expr* each) {
      return is_named(class_of(each->getType()), {"error_code"});
    };
    return llvm::none_of(call.arguments, takes_error) &&
           !calls(outline.function()->getBody(), {"non_blocking", "available", "async_wait"});
  }
  return is_named(callee, {"run", "run_one", "run_for", "wait", "join", "resolve", "handshake"});
}

}  // namespace

const char* remedy_if_blocking(const Stmt* node, const Outline& outline) {
  const Call call(node);
  const Function callee = call.callee;
  if (callee == nullptr) return nullptr;
  const CXXRecordDecl* record = class_of(callee);
  const bool is_c = callee->isExternC();
  if (is_std(callee, {"sleep_for", "sleep_until"}) ||
      (is_c && is_named(callee, {"sleep", "usleep", "nanosleep", "clock_nanosleep"}))) {
    return "await a timer instead, such as co_await delay(...)";
  }
  if (is_galpi(callee, {"run_blocking"}) ||
      is_named(callee, {"sync_wait", "syncWait", "syncAwait", "blockingWait", "block_on"})) {
    return "co_await the work instead";
  }
  if (is_galpi(callee, {"join_blocking"})) return "write co_await job.join()";
  if (is_future(record) && is_named(callee, {"get", "wait", "wait_for", "wait_until"})) {
    const bool is_polled = llvm::any_of(outline.nodes(), [&](const Stmt* other) {
      return is_poll(other) && named_by(Call(other).object) == named_by(call.object);
    });
    return is_polled ? nullptr : move_to_io;
  }
  const Expr* stream = call.object              ? call.object
                       : call.arguments.empty() ? nullptr
                                                : call.arguments[0];
  const bool blocks =
      (is_std(record) &&
       is_named(callee, {"join", "wait", "wait_for", "wait_until", "arrive_and_wait", "acquire",
                         "try_acquire_for", "try_acquire_until"})) ||
      (is_c && c_call_blocks(call)) ||
      (is_within(callee, {"asio"}) && asio_call_blocks(call, outline)) ||
      (is_std(named_by(stream), {"cin", "wcin"}) &&
       (callee->getOverloadedOperator() == OO_GreaterGreater ||
        is_named(callee, {"getline", "get", "read"})));
  return blocks ? move_to_io : nullptr;
}

}  // namespace galpi::tool::check
