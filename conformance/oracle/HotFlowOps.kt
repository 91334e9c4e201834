package oracle

import kotlinx.coroutines.CancellationException
import kotlinx.coroutines.flow.MutableSharedFlow
import kotlinx.coroutines.flow.MutableStateFlow
import kotlinx.coroutines.flow.SharingCommand
import kotlinx.coroutines.flow.SharingStarted
import kotlinx.coroutines.flow.StateFlow
import kotlinx.coroutines.flow.getAndUpdate
import kotlinx.coroutines.flow.map
import kotlinx.coroutines.flow.shareIn
import kotlinx.coroutines.flow.stateIn
import kotlinx.coroutines.flow.update
import kotlinx.coroutines.flow.updateAndGet

/** Runs [op] if it makes, changes or reads a hot flow, and says whether it did. */
suspend fun Env.runHotFlowOp(op: Node): Boolean {
    fun state() = lookUp<MutableStateFlow<Long>>(op, "hot")
    fun shared() = lookUp<MutableSharedFlow<Long>>(op, "hot")
    fun logValue(value: Long) = log("value ${op.text("hot")} $value")

    when (op.op) {
        "state_flow" -> bind(op, MutableStateFlow(value(op)))
        "set" -> state().value = value(op)
        "update" -> state().update { it + op.long("add") }
        "get_and_update" -> logValue(state().getAndUpdate { it + op.long("add") })
        "update_and_get" -> logValue(state().updateAndGet { it + op.long("add") })
        "log_value" -> logValue(lookUp<StateFlow<Long>>(op, "hot").value)
        "shared_flow" -> {
            val replay = op.int("replay", 0)
            val extra = op.int("extra", 0)
            bind(op, MutableSharedFlow<Long>(replay, extra, overflowOf(op)))
            if (replay + extra == 0) world.unbuffered[lookUp(op, "id")] = false
        }
        "publish" -> {
            publish(shared(), value(op))
            log("published ${op.text("hot")} ${value(op)}")
        }
        "try_publish" -> {
            log("try_publish ${op.text("hot")} ${value(op)} ${shared().tryEmit(value(op))}")
        }
        "reset_replay" -> shared().resetReplayCache()
        "state_in" -> bind(op, buildFlow(op).stateIn(currentScope(), startedOf(op), value(op)))
        "await_state_in" -> bind(op, buildFlow(op).stateIn(currentScope()))
        "share_in" ->
            bind(op, buildFlow(op).shareIn(currentScope(), startedOf(op), op.int("replay", 0)))
        else -> return false
    }
    return true
}

/** Without a buffer, the library can lose the element that waits behind a cancelled one. */
private suspend fun Env.publish(shared: MutableSharedFlow<Long>, element: Long) {
    try {
        shared.emit(element)
    } catch (cancellation: CancellationException) {
        world.unbuffered.replace(shared, true)
        throw cancellation
    }
    if (world.unbuffered[shared] == true) {
        throw InvalidProgram("an unbuffered shared flow is used after a cancelled publisher")
    }
}

private fun Env.startedOf(op: Node): SharingStarted = when (op.text("started")) {
    "eager" -> SharingStarted.Eagerly
    "lazy" -> SharingStarted.Lazily
    "while_subscribed" ->
        SharingStarted.WhileSubscribed(op.long("stop_ms", 0), op.long("replay_ms", Long.MAX_VALUE))
    "custom" -> SharingStarted { count ->
        checked(withOperators(count.map(Int::toLong), op.nodes("commands")))
            .map { COMMANDS[(it % COMMANDS.size).toInt()] }
    }
    else -> op.unknown("started")
}

private val COMMANDS =
    listOf(SharingCommand.STOP, SharingCommand.START, SharingCommand.STOP_AND_RESET_REPLAY_CACHE)
