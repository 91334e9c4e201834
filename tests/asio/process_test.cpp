#include <sys/wait.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <system_error>

#include <boost/asio/steady_timer.hpp>

#include <galpi/test.hpp>

#include "descriptors.hpp"
#include "loopback.hpp"
#include "support/stress.hpp"

namespace galpi {
namespace {

Command shell(std::string script) { return Command("sh", "-c", std::move(script)); }

ProcessResult result_of(Command command) { return run_blocking(run_process(std::move(command))); }

std::string error_of_running(Command command) {
  return thrown_by([&] { result_of(std::move(command)); });
}

/// Runs the command until its first line, which it gives, and then stops it.
Task<std::string> first_line_of(Command command) {
  co_return co_await (process_lines(std::move(command)) | flows::first());
}

/// Each test also checks that it leaves no child, zombie or descriptor.
class Process : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(folder.data()), nullptr); }

  void TearDown() override {
    EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1);
    EXPECT_EQ(count_descriptors(), descriptors_);
    std::filesystem::remove_all(folder);
  }

  [[nodiscard]] bool has_file(const std::string& name) const {
    return std::filesystem::exists(folder + '/' + name);
  }

  std::string folder = testing::TempDir() + "galpi-process-XXXXXX";

 private:
  int descriptors_ = count_descriptors();
};

TEST_F(Process, GivesItsExitCodeAndBothStreams) {
  const ProcessResult result = result_of(shell("echo out; echo err >&2; exit 3"));
  EXPECT_EQ(result.exit_code, 3);
  EXPECT_EQ(result.signal, 0);
  EXPECT_EQ(result.output, "out\n");
  EXPECT_EQ(result.errors, "err\n");
  EXPECT_THAT(thrown_by([&] { result.throw_if_failed(); }),
              testing::EndsWith("'sh' exited with code 3: err"));
  EXPECT_EQ(result_of(shell("echo a; echo b >&2").merge_errors()).output, "a\nb\n");
}

TEST_F(Process, GivesTheSignalThatEndedIt) {
  const ProcessResult result = result_of(shell("kill -KILL $$"));
  EXPECT_EQ(result.signal, SIGKILL);
  EXPECT_EQ(result.exit_code, 128 + SIGKILL);
  EXPECT_FALSE(result.succeeded());
}

TEST_F(Process, PassesArgumentsAsTheyAre) {
  EXPECT_EQ(run_blocking(run_process("printf", "[%s]", "a b", "", "$HOME;*", "\"q\"")).output,
            "[a b][][$HOME;*][\"q\"]");
}

TEST_F(Process, TakesItsWordsInAnyUsualForm) {
  const std::string_view word = "ab";
  const Texts words{"echo", "ab"};
  EXPECT_EQ(run_blocking(run_process(words)).output, "ab\n");
  EXPECT_EQ(run_blocking(run_process({"echo", "ab"})).output, "ab\n");
  EXPECT_EQ(run_blocking(run_process(std::filesystem::path("echo"), word)).output, "ab\n");
  EXPECT_EQ(run_blocking(process_lines("echo", word) | flows::first()), "ab");
  EXPECT_EQ(run_blocking(process_output(words) | flows::first()), "ab\n");
  Command command = shell("cat; echo $0 $ab");
  command.argument(word).input(word).environment(word, word).directory(std::string_view("/"));
  EXPECT_EQ(result_of(command).output, "abab ab\n");
}

TEST_F(Process, SetsTheDirectoryAndTheEnvironment) {
  std::filesystem::create_symlink("/bin/sh", folder + "/own");
  EXPECT_EQ(result_of(Command("./own", "-c", "ls").directory(folder)).output, "own\n");
  EXPECT_TRUE(result_of(Command("own", "-c", ":").environment("PATH", folder)).succeeded());
  EXPECT_EQ(result_of(Command("env").clean_environment().environment("A", "b=c")).output,
            "A=b=c\n");
  EXPECT_TRUE(result_of(Command("printenv", "PATH")).succeeded());
  EXPECT_FALSE(result_of(Command("printenv", "PATH").environment("PATH", {})).succeeded());
}

TEST_F(Process, SaysWhyItCannotStart) {
  EXPECT_THAT(error_of_running(Command("galpi-absent")),
              HasSubstr("cannot run 'galpi-absent', which is in no folder of PATH"));
  EXPECT_THAT(error_of_running(Command(folder + "/absent")), HasSubstr("No such file"));
  EXPECT_THAT(error_of_running(Command(folder)), HasSubstr("Permission denied"));
  EXPECT_THAT(
      error_of_running(Command("true").directory(folder + "/absent")),
      HasSubstr("cannot enter the working directory '" + folder + "/absent' to run 'true'"));
  EXPECT_THAT(error_of_running(Command("ls -l")), HasSubstr("give each argument apart"));
  EXPECT_THAT(error_of_running(Command("/bin/ls -l")), HasSubstr("give each argument apart"));
  std::ofstream(folder + "/script") << "#!" << folder << "/absent\n";
  std::filesystem::permissions(folder + "/script", std::filesystem::perms::owner_all);
  EXPECT_THAT(error_of_running(Command("./script").directory(folder)), HasSubstr("interpreter"));
  std::ofstream(folder + "/text") << "echo no shell reads this\n";
  std::filesystem::permissions(folder + "/text", std::filesystem::perms::owner_all);
  EXPECT_THROW(result_of(Command(folder + "/text")), std::system_error);
  EXPECT_THROW(result_of(Command(Texts())), std::invalid_argument);
  EXPECT_THROW(result_of(Command("echo", std::string(1, '\0'))), std::invalid_argument);
  EXPECT_THROW(result_of(Command("env").environment("A=B", "c")), std::invalid_argument);
}

TEST_F(Process, MovesMoreThanItsPipesHoldInEveryDirection) {
  const std::string input(std::size_t{2} << 20U, 'x');
  const ProcessResult result = result_of(Command("tee", "/dev/stderr").input(input));
  EXPECT_TRUE(result.output == input && result.errors == input);
  EXPECT_EQ(result_of(Command("cat")).output, "");
}

TEST_F(Process, NeedNotReadItsInput) {
  const std::string input(std::size_t{1} << 20U, 'x');
  EXPECT_EQ(result_of(shell("exec <&-; echo done").input(input)).output, "done\n");
}

TEST_F(Process, IsStoppedAtItsOutputLimit) {
  EXPECT_EQ(result_of(Command("echo", "abc").output_limit(4)).output, "abc\n");
  EXPECT_THROW(result_of(Command("yes").output_limit(1000)), OutputLimitExceeded);
  EXPECT_THAT(error_of_running(shell("yes >&2").output_limit(1000)),
              HasSubstr("more than 1000 bytes to its standard error"));
  EXPECT_THROW(run_blocking(first_line_of(Command("cat", "/dev/zero").output_limit(1000))),
               OutputLimitExceeded);
}

TEST_F(Process, InheritsNoDescriptorAndNoIgnoredSigpipe) {
  const int open_file = fcntl(STDERR_FILENO, F_DUPFD, 100);
  EXPECT_FALSE(
      result_of(Command("test", "-e", "/dev/fd/" + std::to_string(open_file))).succeeded());
  close(open_file);
  const auto before = std::signal(SIGPIPE, SIG_IGN);
  EXPECT_EQ(result_of(shell("kill -PIPE $$")).signal, SIGPIPE);
  EXPECT_EQ(std::signal(SIGPIPE, before), SIG_IGN);
}

TEST_F(Process, SaysSoIfItsStatusIsLost) {
  const auto before = std::signal(SIGCHLD, SIG_IGN);
  EXPECT_THAT(error_of_running(Command("true")), HasSubstr("ignores SIGCHLD"));
  EXPECT_EQ(std::signal(SIGCHLD, before), SIG_IGN);
}

TEST_F(Process, DoesNotWaitForAGrandchildThatHoldsItsPipes) {
  const ProcessResult result = result_of(shell("sleep 200 & echo $!"));
  EXPECT_EQ(kill(std::stoi(result.output), SIGKILL), 0);
}

TEST_F(Process, GivesItsChildrenTheGraceToCleanUp) {
  const char* const inner =
      "trap 'sleep 0.05; touch cleaned; exit' TERM; echo ready; "
      "while :; do sleep 0.01; done";
  Command wrapper("sh", "-c", "sh -c \"$0\"; :", inner);
  EXPECT_EQ(run_blocking(first_line_of(wrapper.directory(folder).grace(24h))), "ready");
  EXPECT_TRUE(has_file("cleaned"));

  std::filesystem::remove(folder + "/cleaned");
  run_test([&](TestScope& test) -> Task<> {
    co_await first_line_of(wrapper);
    EXPECT_EQ(test.elapsed(), 0s);
  });
  EXPECT_TRUE(has_file("cleaned"));
}

TEST_F(Process, IsKilledWhenTheGraceIsOver) {
  run_test([](TestScope& test) -> Task<> {
    const std::string id =
        co_await first_line_of(shell("trap '' TERM; echo $$; exec sleep 200").grace(10ms));
    EXPECT_EQ(test.elapsed(), 0s);
    EXPECT_EQ(kill(std::stoi(id), 0), -1);
  });
}

TEST_F(Process, IsReapedBeforeACancelledCallerEnds) {
  run_blocking([](Scope& scope) -> Task<> {
    Command sleeper("sleep", "200");
    const Job job = scope.launch(run_process(sleeper.share_process_group().grace(24h)));
    co_await until_dump_shows("(sleep) to exit");
    co_await job.cancel_and_join();
    EXPECT_EQ(ending_of(job), "cancelled");
    EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1);
  });
}

TEST_F(Process, IsReapedWhenItsContextIsDestroyed) {
  auto io = std::make_unique<asio::io_context>();
  async_run(io->get_executor(), run_process("sleep", "200"), asio::detached);
  io->poll();
  EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), 0);
  io.reset();
}

TEST_F(Process, IsReapedByTheDestructorOfAScopeOnItsOwnThread) {
  const auto drop_scope = [](Dispatcher dispatcher) -> Task<> {
    {
      CoroutineScope scope(std::move(dispatcher));
      bool is_deaf = false;
      Command deaf = shell("trap '' TERM; echo ready; exec sleep 200");
      scope.launch(process_lines(deaf.grace(10ms)) |
                   flows::collect([&](const std::string& /*line*/) { is_deaf = true; }));
      while (!is_deaf) co_await delay(1ms);
    }
    EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1);
  };
  asio::io_context io;
  run_blocking(io, drop_scope(asio_dispatcher(io.get_executor())));
}

TEST_F(Process, IsReapedByShutdown) {
  CoroutineScope scope;
  const Job job = scope.launch(run_process("sleep", "200"));
  run_blocking(until_dump_shows("(sleep) to exit"));
  shutdown();
  EXPECT_EQ(ending_of(job), "cancelled");
}

TEST_F(Process, StreamsLinesAsTheyComeAndThenItsFailure) {
  Command command = shell(
      "echo a; until [ -e go ]; do sleep 0.01; done; printf '\\nb'; "
      "echo why >&2; exit 1");
  Texts lines;
  const auto take = [&](std::string line) {
    lines.push_back(std::move(line));
    std::ofstream(folder + "/go").flush();
  };
  EXPECT_THAT(thrown_by([&] {
                run_blocking(process_lines(command.directory(folder)) | flows::collect(take));
              }),
              testing::EndsWith("exited with code 1: why"));
  EXPECT_EQ(lines, (Texts{"a", "", "b"}));
}

TEST_F(Process, StreamsBeyondItsOutputLimit) {
  std::size_t size = 0;
  run_blocking(process_output(Command("head", "-c", "300000", "/dev/zero").output_limit(1)) |
               flows::collect([&](const std::string& piece) { size += piece.size(); }));
  EXPECT_EQ(size, 300000U);
}

TEST_F(Process, TimesOutThoughItNeverStopsWriting) {
  const auto discard = [](const std::string& /*piece*/) {};
  EXPECT_FALSE(run_blocking(
      with_timeout_or_null(20ms, process_output(Command("yes")) | flows::collect(discard))));
}

TEST_F(Process, IsNamedByATimeoutAsAwaitedToExit) {
  const std::string error =
      thrown_by([] { run_test([] { return with_timeout(1ms, run_process("sleep", "200")); }); });
  EXPECT_THAT(error, HasSubstr("(sleep) to exit"));
  EXPECT_THAT(error, testing::Not(HasSubstr("to write")));
}

TEST_F(Process, HoldsBackTheClockOfATest) {
  const auto brief = [] { return with_timeout(1h, run_process("sleep", "0.005")); };
  const auto body = [&](TestScope& test) -> Task<> {
    co_await brief();
    test.launch(brief());
    test.advance_until_idle();
    run_blocking(brief());
    EXPECT_EQ(test.elapsed(), 0s);
  };
  run_test({.outside_time = 24h}, body);
  explore({.schedules = 10, .inject_cancellation = false, .outside_time = 24h}, body);
  run_test({.unconfined = true, .outside_time = 24h}, brief);
}

TEST_F(Process, HoldsItBackOnlyForItsOutsideTime) {
  run_test({.outside_time = 10ms}, [](TestScope& test) -> Task<> {
    const auto result = co_await with_timeout_or_null(1h, run_process("sleep", "200"));
    EXPECT_FALSE(result);
    EXPECT_EQ(test.elapsed(), 1h);
  });
}

TEST_F(Process, TakesThreeDescriptorsAndGivesWayBetweenStarts) {
  constexpr int programs = 10;
  asio::io_context io;
  const asio::steady_timer makes_the_reactor(io);
  const auto body = [](Scope& scope) -> Task<> {
    const Job first = scope.launch(run_process("sleep", "200"));
    co_await until_dump_shows("(sleep) to exit");
    const int before = count_open_now();
    std::vector<Job> jobs{first};
    for (int more = 0; more < programs; ++more)
      jobs.push_back(scope.launch(run_process("sleep", "200")));
    for (int turn = 0, last = before; turn < 3 * programs; ++turn) {
      co_await yield();
      const int open = count_open_now();
      EXPECT_LE(open - std::exchange(last, open), 3);
    }
    EXPECT_EQ(count_open_now(), before + 3 * programs);
    for (const Job& job : jobs) job.cancel();
  };
  run_blocking(io, body);
  run_blocking(body);
}

TEST_F(Process, SaysSoAndLeavesNoChildWhereverDescriptorsRunOut) {
  const auto run_many = [](Scope& scope) {
    for (int more = 0; more < 10; ++more) scope.launch(run_process("sleep", "200"));
  };
  EXPECT_FALSE(run_blocking(with_timeout_or_null(20ms, run_many)));
  EXPECT_THROW(result_of(Command("galpi-absent")), std::system_error);
  for (int spare = 2; spare < 16; ++spare) {
    shutdown();
    const DescriptorShortage shortage(spare);
    EXPECT_THAT(thrown_by([&] { run_blocking(run_many); }),
                testing::AllOf(HasSubstr("sleep"), HasSubstr("has reached its limit of")));
    EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1);
  }
}

TEST_F(Process, LeavesNothingWhenCancelledAnywhere) {
  explore({.schedules = 40}, []() -> Task<> {
    const ProcessResult result = co_await run_process(Command("cat").input("x"));
    EXPECT_EQ(result.output, "x");
  });
}

TEST_F(Process, RunsManyInARowAndAtOnce) {
  const auto echo = [](int number) -> Task<> {
    const ProcessResult result = co_await run_process(Command("cat").input(std::to_string(number)));
    EXPECT_EQ(result.output, std::to_string(number));
  };
  const auto many = [&](Scope& scope) -> Task<> {
    for (int number = stress_rounds(50); number > 0; --number) co_await echo(number);
    for (int number = 0; number < 30; ++number) {
      scope.launch(echo(number));
      scope.launch(with_timeout_or_null(number * 100us, run_process("sleep", "200")));
    }
  };
  run_blocking(dispatchers::cpu(), many);
  asio::io_context io;
  run_blocking(io, many);
}

}  // namespace
}  // namespace galpi
