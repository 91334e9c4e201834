// Goroutines. The thread count is GOMAXPROCS. See ../WORKLOADS.md.
package main

import (
	"context"
	"encoding/binary"
	"fmt"
	"iter"
	"log"
	"math"
	"net"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// ---- Measuring ----

type sample struct {
	checksum int
	elapsed  time.Duration
}

type workload struct {
	name, unit string
	threads    int
	measure    func() float64
}

func sumBelow(n int) int { return n * (n - 1) / 2 }

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func timed(body func() int) sample {
	start := time.Now()
	checksum := body()
	return sample{checksum, time.Since(start)}
}

// bestSample gives nanoseconds per operation: the best of five samples, after one warm-up.
func bestSample(operations, checksum int, takeSample func(int) sample) func() float64 {
	return func() float64 {
		best := time.Duration(math.MaxInt64)
		for round := range 6 {
			s := takeSample(operations)
			if s.checksum != checksum {
				log.Fatal("wrong checksum")
			}
			if round > 0 {
				best = min(best, s.elapsed)
			}
		}
		return float64(best.Nanoseconds()) / float64(operations)
	}
}

func best(operations, checksum int, body func(int) int) func() float64 {
	return bestSample(operations, checksum, func(count int) sample {
		return timed(func() int { return body(count) })
	})
}

// liveBytes counts the heap's objects and the goroutines' stacks, after a collection.
func liveBytes() int {
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return int(memory.HeapAlloc + memory.StackInuse)
}

// ---- Workloads ----

// sumAll runs body(0) ... body(count-1) concurrently and sums their results.
func sumAll(count int, body func(int) int) int {
	var sum atomic.Int64
	var group sync.WaitGroup
	group.Add(count)
	for i := range count {
		go func() {
			sum.Add(int64(body(i)))
			group.Done()
		}()
	}
	group.Wait()
	return int(sum.Load())
}

//go:noinline
func step(i int) int {
	if i < 0 {
		runtime.Gosched()
	}
	return i
}

func call(count int) (sum int) {
	for i := range count {
		sum += step(i)
	}
	return sum
}

func numbers(count int) iter.Seq[int] {
	return func(emit func(int) bool) {
		for i := 0; i < count && emit(i); i++ {
		}
	}
}

func generator(count int) (sum int) {
	next, stop := iter.Pull(numbers(count))
	defer stop()
	for item, ok := next(); ok; item, ok = next() {
		sum += item
	}
	return sum
}

func yield(count int) int {
	return sumAll(2, func(int) (done int) {
		for ; done < count/2; done++ {
			runtime.Gosched()
		}
		return done
	})
}

func spawn(count int) int {
	return sumAll(count, func(i int) int { return i })
}

func skynetNode(first, size int) int {
	if size == 1 {
		return first
	}
	return sumAll(10, func(i int) int { return skynetNode(first+i*(size/10), size/10) })
}

func skynet(int) int { return skynetNode(0, 1_000_000) }

func pingpong(count int) int {
	ping, pong := make(chan int), make(chan int)
	return sumAll(2, func(side int) (sum int) {
		for i := range count {
			if side == 0 {
				ping <- i
				sum += <-pong
			} else {
				pong <- <-ping
			}
		}
		return sum
	})
}

func pipeline(count int) int {
	channel := make(chan int, 64)
	half := count / 2
	return sumAll(4, func(role int) (sum int) {
		for i := range half {
			if role < 2 {
				channel <- role*half + i
			} else {
				sum += <-channel
			}
		}
		return sum
	})
}

func mutex(count int) (counter int) {
	var lock sync.Mutex
	sumAll(100, func(int) int {
		for range count / 100 {
			lock.Lock()
			counter++
			lock.Unlock()
		}
		return 0
	})
	return counter
}

func mapped(source iter.Seq[int], transform func(int) int) iter.Seq[int] {
	return func(emit func(int) bool) {
		source(func(item int) bool { return emit(transform(item)) })
	}
}

func filtered(source iter.Seq[int], keep func(int) bool) iter.Seq[int] {
	return func(emit func(int) bool) {
		source(func(item int) bool { return !keep(item) || emit(item) })
	}
}

func flow(count int) (sum int) {
	mixed := mapped(numbers(count), func(x int) int { return x ^ (x >> 3) })
	for item := range filtered(mixed, func(x int) bool { return x&1 == 0 }) {
		sum += item
	}
	return sum
}

func timeout(count int) (sum int) {
	// With an earlier timer pending, a new one need not wake the poller.
	defer time.AfterFunc(30*time.Second, func() {}).Stop()
	for i := range count {
		ctx, release := context.WithTimeout(context.Background(), time.Minute)
		runtime.Gosched()
		if ctx.Err() == nil {
			sum += i
		}
		release()
	}
	return sum
}

func park(ctx context.Context, depth int, waiting *sync.WaitGroup, cleanups *atomic.Int64) error {
	defer cleanups.Add(1)
	if depth > 1 {
		return park(ctx, depth-1, waiting, cleanups)
	}
	waiting.Done()
	<-ctx.Done()
	return ctx.Err()
}

func cancel(count int) sample {
	ctx, cancelAll := context.WithCancel(context.Background())
	defer cancelAll()
	var waiting, running sync.WaitGroup
	var cleanups atomic.Int64
	waiting.Add(count)
	running.Add(count)
	for range count {
		go func() {
			defer running.Done()
			_ = park(ctx, 3, &waiting, &cleanups)
		}()
	}
	waiting.Wait()
	return timed(func() int {
		cancelAll()
		running.Wait()
		return int(cleanups.Load())
	})
}

func parked() float64 {
	const count = 1_000_000
	var waiting sync.WaitGroup
	waiting.Add(count)
	before := liveBytes()
	for range count {
		go func() {
			waiting.Done()
			time.Sleep(time.Hour)
		}()
	}
	waiting.Wait()
	return float64(liveBytes()-before) / count
}

func spin(length time.Duration) {
	for start := time.Now(); time.Since(start) < length; {
	}
}

func p99(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)*99/100]
}

// underLoad runs body beside count goroutines of load, which return when they are told to stop.
func underLoad(count int, load func(stop *atomic.Bool), body func() sample) sample {
	var stop atomic.Bool
	var running sync.WaitGroup
	running.Add(count)
	for range count {
		go func() {
			defer running.Done()
			load(&stop)
		}()
	}
	defer running.Wait()
	defer stop.Store(true)
	return body()
}

func batch(stop *atomic.Bool) {
	for !stop.Load() {
		sumAll(1, func(int) int {
			spin(time.Millisecond)
			return 0
		})
		runtime.Gosched()
	}
}

func latency(int) sample {
	return underLoad(8, batch, func() sample {
		waits := make([]time.Duration, 500)
		var sum atomic.Int64
		var requests sync.WaitGroup
		requests.Add(len(waits))
		due := time.Now()
		for i := range waits {
			due = due.Add(1300 * time.Microsecond)
			time.Sleep(time.Until(due))
			go func(due time.Time) {
				defer requests.Done()
				sum.Add(int64(sumAll(2, func(child int) int { return child + 1 })))
				waits[i] = time.Since(due)
			}(due)
		}
		requests.Wait()
		return sample{int(sum.Load()), p99(waits)}
	})
}

func relayPair(stop *atomic.Bool) {
	ping, pong := make(chan struct{}), make(chan struct{})
	defer close(ping)
	go func() {
		for range ping {
			spin(100 * time.Microsecond)
			pong <- struct{}{}
		}
	}()
	for !stop.Load() {
		ping <- struct{}{}
		<-pong
		spin(100 * time.Microsecond)
		runtime.Gosched()
	}
}

func timerLag(int) sample {
	const sleepers, rounds, period = 1_000, 10, 50 * time.Millisecond
	return underLoad(2, relayPair, func() sample {
		lags := make([]time.Duration, sleepers*rounds)
		start := time.Now()
		sum := sumAll(sleepers, func(sleeper int) int {
			for round := range rounds {
				before := time.Now()
				length := period - before.Sub(start).Truncate(time.Millisecond)%period
				time.Sleep(length)
				lags[sleeper*rounds+round] = time.Since(before) - length
			}
			return rounds
		})
		return sample{sum, p99(lags)}
	})
}

const (
	echoConnections = 64
	echoRounds      = 1_000
	echoTrips       = echoConnections * echoRounds
	echoSize        = 64
)

// echoClient is the load generator: blocking sockets on one thread, outside Go's poller.
func echoClient(port int) float64 {
	var sockets [echoConnections]int
	for i := range sockets {
		fd := must(syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0))
		check(syscall.Connect(fd, &syscall.SockaddrInet4{Port: port, Addr: [4]byte{127, 0, 0, 1}}))
		check(syscall.SetsockoptInt(fd, syscall.IPPROTO_TCP, syscall.TCP_NODELAY, 1))
		sockets[i] = fd
	}
	message := make([]byte, echoSize)
	transfer := func(operation func(int, []byte) (int, error), fd int) {
		for rest := message; len(rest) > 0; {
			size := must(operation(fd, rest))
			if size == 0 {
				log.Fatal("connection closed")
			}
			rest = rest[size:]
		}
	}
	return best(echoTrips, sumBelow(echoTrips), func(int) (sum int) {
		for round := range echoRounds {
			for i, fd := range sockets {
				binary.NativeEndian.PutUint64(message, uint64(round*echoConnections+i))
				transfer(syscall.Write, fd)
			}
			for _, fd := range sockets {
				transfer(syscall.Read, fd)
				sum += int(binary.NativeEndian.Uint64(message))
			}
		}
		return sum
	})()
}

func echoConnection(connection net.Conn) {
	defer connection.Close()
	message := make([]byte, echoSize)
	for {
		size, err := connection.Read(message)
		if err != nil {
			return
		}
		must(connection.Write(message[:size]))
	}
}

// echo runs the client as a second process, so that the server has its thread to itself.
func echo() float64 {
	listener := must(net.Listen("tcp4", "127.0.0.1:0"))
	go func() {
		for range echoConnections {
			go echoConnection(must(listener.Accept()))
		}
	}()
	client := self("--echo-client", strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	return must(strconv.ParseFloat(string(must(client.Output())), 64))
}

var workloads = []workload{
	{"call", "ns/call", 1, best(10_000_000, sumBelow(10_000_000), call)},
	{"generator", "ns/item", 1, best(10_000_000, sumBelow(10_000_000), generator)},
	{"yield", "ns/yield", 1, best(2_000_000, 2_000_000, yield)},
	{"spawn", "ns/child", 1, best(1_000_000, sumBelow(1_000_000), spawn)},
	{"skynet_1t", "ns/task", 1, best(1_111_111, sumBelow(1_000_000), skynet)},
	{"skynet_2t", "ns/task", 2, best(1_111_111, sumBelow(1_000_000), skynet)},
	{"pingpong_1t", "ns/trip", 1, best(200_000, sumBelow(200_000), pingpong)},
	{"pingpong_2t", "ns/trip", 2, best(200_000, sumBelow(200_000), pingpong)},
	{"pipeline", "ns/item", 2, best(1_000_000, sumBelow(1_000_000), pipeline)},
	{"mutex", "ns/lock", 2, best(1_000_000, 1_000_000, mutex)},
	{"flow", "ns/item", 1, best(10_000_000, 25_258_465_682_624, flow)},
	{"timeout", "ns/op", 1, best(200_000, sumBelow(200_000), timeout)},
	{"cancel", "ns/child", 1, bestSample(100_000, 300_000, cancel)},
	{"latency", "us", 2, bestSample(1_000, 1_500, latency)},
	{"timer_lag", "us", 2, bestSample(1_000, 10_000, timerLag)},
	{"parked", "bytes", 1, parked},
	{"echo", "ns/trip", 1, echo},
}

// These leave garbage, so they are measured a second time with the collector off.
var allocating = []string{"spawn", "skynet_1t", "skynet_2t", "timeout", "cancel"}

func self(arguments ...string) *exec.Cmd {
	command := exec.Command(must(os.Executable()), arguments...)
	command.Stderr = os.Stderr
	return command
}

func main() {
	names := os.Args[1:]
	if len(names) == 2 && names[0] == "--echo-client" {
		runtime.GOMAXPROCS(1)
		fmt.Print(echoClient(must(strconv.Atoi(names[1]))))
		return
	}
	for _, w := range workloads {
		switch {
		case len(names) == 1 && names[0] == w.name:
			runtime.GOMAXPROCS(w.threads)
			fmt.Printf("%s %.2f %s\n", w.name, w.measure(), w.unit)
			if slices.Contains(allocating, w.name) {
				debug.SetGCPercent(-1)
				fmt.Printf("%s %.2f %s GOGC=off\n", w.name, w.measure(), w.unit)
			}
		case len(names) == 0 || slices.Contains(names, w.name):
			fmt.Printf("%s", must(self(w.name).Output()))
		}
	}
}
