package eval

import (
	"runtime"
	"runtime/metrics"

	"tfstage/graph/internal/value"
	"tfstage/internal/model/bug"
)

// Past one of these limits a question is left unanswered. docs/how-it-works.md lists them.
const (
	maxSteps     = 20_000_000 // expressions evaluated for one question
	maxDepth     = 10_000     // expressions and references inside one another
	maxInstances = 200_000    // of one block in one module instance, and of modules in all
	maxElements  = 1_000_000  // in what one function is given or returns
	maxHeapMiB   = 256        // by which one evaluator's values may grow the heap

	// maxWastedSteps ends all questions once so many steps have gone into unanswered ones.
	maxWastedSteps = 2 * maxSteps
	// stepsBetweenHeapChecks is few enough that the heap cannot grow far in between.
	stepsBetweenHeapChecks = 4096
)

// Guard runs one question. Every use of an Evaluator and its values belongs
// inside it. The error is a *value.LimitError or a *bug.Error, and it has no effect on other questions.
func (ev *Evaluator) Guard(question func()) (err error) {
	if ev.wastedSteps > maxWastedSteps {
		return &value.LimitError{Most: maxWastedSteps, What: "steps spent on questions past other limits"}
	}
	ev.steps = 0
	defer func() {
		switch cause := recover().(type) {
		case nil:
			return
		case *value.LimitError:
			err = cause
		default:
			err = bug.Recovered(cause)
		}
		ev.wastedSteps += ev.steps
		// The caches hold placeholders for whatever was being worked out.
		ev.clearCaches()
	}()
	question()
	return nil
}

// spend counts work towards the current question's limits.
func (ev *Evaluator) spend(steps int) {
	before := ev.steps
	ev.steps += steps
	value.Limit(ev.steps, maxSteps, "evaluation steps")
	if before/stepsBetweenHeapChecks != ev.steps/stepsBetweenHeapChecks {
		ev.checkHeap()
	}
}

// spendOn counts the work of going through the elements of each value.
func (ev *Evaluator) spendOn(values ...value.Value) {
	for _, v := range values {
		size, _ := v.Size()
		ev.spend(size)
	}
}

func (ev *Evaluator) checkHeap() {
	// The slack keeps a heap just under the limit from being collected at every check.
	const slackMiB = 64
	if heapMiB()-ev.heapAtStartMiB <= maxHeapMiB+slackMiB {
		return
	}
	runtime.GC()
	value.Limit(heapMiB()-ev.heapAtStartMiB, maxHeapMiB, "MiB of values")
}

// heapMiB includes garbage that has not been collected yet.
func heapMiB() int {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return int(sample[0].Value.Uint64() >> 20)
}
