// kotlin_bridge [FOLDER]: hashes the files of a folder in C++, and cancels half way.

import galpi.NativeCall
import galpi.NativeException
import galpi.NativeStream
import galpi.awaitNative
import galpi.nativeFlow
import java.io.File
import kotlin.system.exitProcess
import kotlinx.coroutines.cancel
import kotlinx.coroutines.coroutineScope
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.collectIndexed
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking

class Hashed(val path: String, val hash: Long)

object Hasher {
    init {
        System.loadLibrary("hasher")
    }

    suspend fun listFiles(folder: String): List<String> = awaitNative { listFiles(folder, it) }

    fun hashFiles(paths: List<String>): Flow<Hashed> = nativeFlow(capacity = 1) { hashFiles(paths, it) }

    external fun runningFlows(): Int

    private external fun listFiles(folder: String, call: NativeCall<List<String>>)

    private external fun hashFiles(paths: List<String>, stream: NativeStream<Hashed>)
}

suspend fun hashHalfOf(folder: String) = coroutineScope {
    val paths = Hasher.listFiles(folder)
    println("${paths.size} files")
    val job = launch {
        Hasher.hashFiles(paths).collectIndexed { index, file ->
            println("${index + 1}/${paths.size}  %016x  %s".format(file.hash, File(file.path).name))
            if (2 * (index + 1) >= paths.size) cancel()
        }
    }
    job.join()
    println("cancelled: ${job.isCancelled}; C++ flows still running: ${Hasher.runningFlows()}")
}

fun main(arguments: Array<String>) = runBlocking {
    try {
        hashHalfOf(arguments.firstOrNull() ?: ".")
    } catch (error: NativeException) {
        System.err.println(error.message)
        exitProcess(1)
    }
}
