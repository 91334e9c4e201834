"""Which page of the reference each public name is on."""

from dataclasses import dataclass

from declarations import Declaration


@dataclass
class Area:
    page: str
    title: str
    about: str
    guide: str  # The page of the manual that explains it.
    # Separated by spaces: names, headers without `.hpp`, and folders with a slash at their end.
    # A name counts before its header, and a header before its folder. The page has this order.
    holds: str


FOR_EVERYONE = [
    Area("tasks", "Tasks and scopes", "suspending functions, and how to start them", "guide",
         """Task dispatch/run_blocking job/scope job/scopes job/owned_scope job/body
         job/coroutine_start job/current core/task"""),
    Area("jobs", "Jobs and cancellation", "handles to running work, cancelling it, and cleanup",
         "guide", "job/job job/deferred job/cancellation job/ platform/stop_token"),
    Area("errors", "Errors and results", "outcomes, exceptions, and errors that nobody receives",
         "guide", "core/errors core/result core/unhandled job/exception_handler"),
    Area("parallel", "Several tasks at once", "waiting for all of them, or for the first",
         "parallel", "job/when_all job/await_all job/parallel sync/map_concurrent select/race"),
    Area("time", "Time", "delays, timeouts and retries", "time",
         "time/delay time/timeout time/ core/duration"),
    Area("dispatchers", "Contexts and dispatchers",
         "where a coroutine runs, and the threads of the process", "dispatchers",
         "core/context core/dispatcher dispatch/ runtime/"),
    Area("callbacks", "Callbacks and other libraries",
         "awaiting a callback, and being awaited from outside galpi", "guide",
         """core/continuation core/start_coroutine job/cancellable_continuation job/as_awaitable
         job/future"""),
    Area("channels", "Channels", "queues between coroutines", "channels",
         "channel/channel channel/"),
    Area("select", "Select", "waiting for the first of several events", "channels",
         "select/select select/ channel/channel_clauses sync/wait_clauses SelectCase"),
    Area("locks", "Locks and events", "mutexes, semaphores, events and latches", "waiting",
         "sync/mutex sync/"),
    Area("generators", "Generators", "functions that yield one value after another", "waiting",
         "core/generator core/async_generator"),
    Area("flows", "Making flows", "streams of values, cold and hot", "flows",
         """flow/flow flow/sources flow/ticker flow/shared_flow flow/state_flow flow/sharing
         flow/sharing_started as_flow consume_as_flow channel_flow callback_flow await_close
         combine combine_transform merge_all"""),
    Area("flow-operators", "Flow operators", "the steps that turn one flow into another", "flows",
         "flow/transform flow/filter flow/take flow/"),
    Area("flow-terminals", "Collecting flows", "the last step, which runs a flow", "flows",
         """flow/terminals flow/search flow/gather flows::collect_latest flows::produce_in
         flows::to_generator"""),
    Area("services", "Services", "rate limits, pools of resources, and shared calls", "services",
         "service/"),
    Area("testing", "Testing", "tests in virtual time, and in many orders", "testing",
         "test/run_test test/"),
    Area("debugging", "Debugging", "dumps, metrics and the watchdog", "debugging", "debug/"),
    Area("fibers", "Fibers", "coroutines with a stack of their own, also for C", "fibers",
         "fiber/in_fiber fiber/ coro.h"),
    Area("io", "Asio and subprocesses", "sockets, descriptors and other programs", "io",
         "asio/use_task asio/run_blocking asio/"),
    Area("jvm", "The JVM", "native methods for Kotlin and Java, and calls into them", "jvm",
         "jni/bind jni/"),
]

FOR_EXTENDING = [
    Area("own-dispatchers", "For a dispatcher of your own", "executors, timers and event loops",
         "dispatchers",
         """core/executor core/timers core/thread_loop core/blocked_thread job/executor_closing
         make_dispatcher Dispatcher::Dispatcher Dispatcher::executor Context::executor"""),
    Area("own-waits", "For a wait of your own",
         "operations that suspend a coroutine, and cases for `select`", "extending",
         """core/operation core/waiter core/held_lock select/clause TaskCall throw_abandoned
         abort_on_misuse call_and_report"""),
    Area("own-operators", "For an operator or a builder of your own",
         "running a caller's callable, giving values back, and watching jobs", "extending",
         """job/returnable job/job_listener job/delays_unwinding job/interruption_watch
         job/run_within job/cleanups Suspending CallResult invoke_as_task ScopedBody body_task
         give_back Job::of Job::add_listener Job::remove_listener Job::time_out
         Scope::note_deadline"""),
    Area("own-converters", "For a JVM converter of your own", "how each C++ type crosses to Java",
         "jvm-values",
         "JavaConverter ExceptionConverter jni/handles jni/proxy jni/records"),
]

AREAS = FOR_EVERYONE + FOR_EXTENDING
AREA_BY_RULE = {rule: area for area in AREAS for rule in area.holds.split()}


def rules_for(declaration: Declaration) -> list[str]:
    header = declaration.header.removeprefix("galpi/").removesuffix(".hpp")
    return [declaration.full_name, header, header.partition("/")[0] + "/"]


def rule_for(declaration: Declaration) -> str:
    for rule in rules_for(declaration):
        if rule in AREA_BY_RULE:
            return rule
    raise SystemExit(f"<{declaration.header}> is on no page: add it to tests/api/areas.py")
