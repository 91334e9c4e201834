package oracle

import kotlin.coroutines.AbstractCoroutineContextElement
import kotlin.coroutines.CoroutineContext
import kotlin.time.Duration.Companion.milliseconds
import kotlinx.coroutines.TimeoutCancellationException
import kotlinx.coroutines.channels.BufferOverflow
import kotlinx.coroutines.channels.Channel
import kotlinx.coroutines.currentCoroutineContext
import kotlinx.coroutines.ensureActive
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.buffer
import kotlinx.coroutines.flow.cancellable
import kotlinx.coroutines.flow.catch
import kotlinx.coroutines.flow.combine
import kotlinx.coroutines.flow.combineTransform
import kotlinx.coroutines.flow.conflate
import kotlinx.coroutines.flow.debounce
import kotlinx.coroutines.flow.flatMapLatest
import kotlinx.coroutines.flow.flatMapMerge
import kotlinx.coroutines.flow.flattenMerge
import kotlinx.coroutines.flow.flowOn
import kotlinx.coroutines.flow.map
import kotlinx.coroutines.flow.mapLatest
import kotlinx.coroutines.flow.merge
import kotlinx.coroutines.flow.sample
import kotlinx.coroutines.flow.takeWhile
import kotlinx.coroutines.flow.timeout
import kotlinx.coroutines.flow.toList
import kotlinx.coroutines.flow.transformLatest

private const val LARGEST_ELEMENT = 1_000_000_000_000L

/** An element of a context that equals no other. */
private class Label : AbstractCoroutineContextElement(Label) {
    companion object : CoroutineContext.Key<Label>
}

private fun joined(elements: List<Long>) =
    elements.reduce { total, element -> (100 * total + element) % LARGEST_ELEMENT }

fun isBuffering(stage: Node) = stage.op in setOf("buffer", "conflate", "flow_on")

/** The stage, if it is one that adjusts a channel before it. */
fun Env.fusingOperator(upstream: Flow<Long>, stage: Node): Flow<Long>? = when (stage.op) {
    "buffer" -> upstream.buffer(stage.int("capacity", Channel.BUFFERED), overflowOf(stage))
    "conflate" -> upstream.conflate()
    "flow_on" -> when (stage.text("context")) {
        "main" -> upstream.flowOn(world.scheduler.main)
        "other" -> upstream.flowOn(world.scheduler.other)
        "named" -> upstream.flowOn(Label())
        else -> stage.unknown("context")
    }
    "timeout" -> upstream.timeout(stage.long("ms").milliseconds).cancellable().catch {
        if (it !is TimeoutCancellationException) throw it
        currentCoroutineContext().ensureActive()
        throw ProgramError("Timeout") // Departure 2.
    }
    else -> null
}

/** The stage, if it is another that runs coroutines. [later] are the stages after it. */
fun Env.concurrentOperator(upstream: Flow<Long>, stage: Node, later: List<Node>): Flow<Long>? {
    fun inner(element: Long) = innerFlow(stage, element)

    // Departure 7 is modelled by cancellable(), here and in checked().
    return when (stage.op) {
        "debounce" -> debounce(upstream, stage).cancellable()
        "sample" -> upstream.sample(stage.long("ms")).cancellable()
        "zip" -> zipCancellingBoth(upstream, checkedFlow(stage)) { a, b -> joined(listOf(a, b)) }
            .cancellable()
        "combine" -> combine(inputsOf(upstream, stage)) { joined(it.toList()) }.cancellable()
        "combine_transform" -> combineTransform(inputsOf(upstream, stage)) {
            currentCoroutineContext().ensureActive()
            runEmitting(stage, this, joined(it.toList()))
        }
        "merge" -> inputsOf(upstream, stage).let {
            if (dropsElements(later)) mergeIntoAnyBuffer(it) else it.merge()
        }
        "flat_map_merge", "flatten_merge" -> {
            val concurrency = stage.int("concurrency")
            when {
                concurrency > 1 && dropsElements(later) ->
                    flattenIntoAnyBuffer(upstream.map(::inner), concurrency)
                stage.op == "flatten_merge" -> upstream.map(::inner).flattenMerge(concurrency)
                else -> upstream.flatMapMerge(concurrency, ::inner)
            }
        }
        "flat_map_latest" -> upstream.flatMapLatest(::inner)
        "transform_latest" -> upstream.transformLatest { runEmitting(stage, this, it) }
        "map_latest" -> upstream.mapLatest {
            copy(item = it).runBlock(stage)
            it + 1
        }
        else -> null
    }
}

private fun debounce(upstream: Flow<Long>, stage: Node): Flow<Long> {
    if (!stage.has("mod")) return upstream.debounce(stage.long("ms"))
    return upstream.debounce { stage.long("ms") * (it % stage.long("mod")) }
}

private fun Env.inputsOf(upstream: Flow<Long>, stage: Node) =
    listOf(upstream) + (listOf(stage) + stage.nodes("more")).map(::checkedFlow)

private fun dropsElements(later: List<Node>) =
    later.takeWhile(::isBuffering)
        .any { it.op == "conflate" || overflowOf(it) != BufferOverflow.SUSPEND }
