//go:build unix

// Command bench measures tfstage beside its peers. docs/performance.md gives the method.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"syscall"
	"time"

	"tfstage/internal/dev/lab"
)

type bench struct {
	tfstage, engine, scratch string
	rounds, instances        int
}

func main() {
	rounds := flag.Int("rounds", 3, "how often each side runs")
	only := flag.String("only", "", "a pattern for the rows to run")
	instances := flag.Int("instances", 1000, "the size of the trial rows, and twice that of the live rows")
	tfstage := flag.String("tfstage", "", "the absolute path of a binary to measure in place of this checkout's")
	flag.Parse()
	b := &bench{tfstage: *tfstage, rounds: *rounds, instances: *instances}
	if err := run(b, regexp.MustCompile(*only)); err != nil {
		log.Fatal(err)
	}
}

func run(b *bench, only *regexp.Regexp) (err error) {
	if b.scratch, err = os.MkdirTemp("", "tfstage-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.scratch)
	if b.engine, err = lab.Engine(); err != nil {
		return err
	}
	if b.tfstage == "" {
		if b.tfstage, err = lab.Build(b.scratch); err != nil {
			return err
		}
	}
	version, err := lab.Version(b.engine)
	if err != nil {
		return err
	}
	fmt.Printf("%s, %s/%s, %d cores, median of %d\n\n| Work | tfstage | Peer | Ratio | Goal |\n| --- | ---: | ---: | ---: | --- |\n",
		version, runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), b.rounds)
	for _, row := range []struct {
		name    string
		measure func() error
	}{
		{"unblocked", b.unblocked}, {"ecs", b.ecs}, {"ecs-plan", b.ecsPlan}, {"live", b.live},
		{"eager", b.eager}, {"explain", b.explain}, {"growth", b.growth},
		{"fastest", b.fastest}, {"simulated", b.simulated}, {"packing", b.packing},
		{"trial", b.trial}, {"trial-ecs", b.trialOfECS}, {"trial-growth", b.trialGrowth},
		{"levels", b.levels}, {"blockers", b.blockers}, {"rendering", b.rendering},
	} {
		if !only.MatchString(row.name) {
			continue
		}
		if err := row.measure(); errors.Is(err, lab.ErrAbsent) {
			fmt.Printf("| %s: skipped, %s | | | | |\n", row.name, err)
		} else if err != nil {
			return fmt.Errorf("%s: %w", row.name, err)
		}
	}
	return nil
}

// step is one command. It must exit with code.
type step struct {
	argv []string
	code int
}

func (b *bench) viaTfstage(args ...string) step {
	return step{argv: append([]string{b.tfstage, "-engine=" + b.engine}, args...)}
}

func (b *bench) viaEngine(args ...string) step {
	return step{argv: append([]string{b.engine}, args...)}
}

type cost struct {
	seconds   float64
	megabytes float64 // the peak of the largest process
}

func execute(dir string, env []string, steps ...step) (cost, error) {
	var spent cost
	for _, s := range steps {
		cmd := exec.Command(s.argv[0], s.argv[1:]...)
		cmd.Dir, cmd.Env = dir, slices.Concat(os.Environ(), env, []string{"CHECKPOINT_DISABLE=1"})
		printed, err := os.Create(filepath.Join(dir, "output.log"))
		if err != nil {
			return spent, err
		}
		cmd.Stdout, cmd.Stderr = printed, printed
		started := time.Now()
		err = errors.Join(cmd.Run(), printed.Close())
		spent.seconds += time.Since(started).Seconds()
		if cmd.ProcessState == nil || cmd.ProcessState.ExitCode() != s.code {
			text, _ := os.ReadFile(printed.Name())
			return spent, fmt.Errorf("%v did not exit %d: %w\n%s", s.argv, s.code, err, text[max(len(text)-2000, 0):])
		}
		unit := 1e3
		if runtime.GOOS == "darwin" {
			unit = 1e6
		}
		spent.megabytes = max(spent.megabytes, float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/unit)
	}
	return spent, nil
}

// alternate runs the sides in turn, so that a slow minute hits them alike, and returns each one's median.
func (b *bench) alternate(sides ...func() (cost, error)) ([]cost, error) {
	seconds, megabytes := make([][]float64, len(sides)), make([][]float64, len(sides))
	for range b.rounds {
		for i, side := range sides {
			spent, err := side()
			if err != nil {
				return nil, err
			}
			seconds[i], megabytes[i] = append(seconds[i], spent.seconds), append(megabytes[i], spent.megabytes)
		}
	}
	medians := make([]cost, len(sides))
	for i := range sides {
		medians[i] = cost{median(seconds[i]), median(megabytes[i])}
	}
	return medians, nil
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func row(work, unit string, own, peer float64, goal string) {
	fmt.Printf("| %s | %.2f %s | %.2f %[3]s | %.2[5]f× | %s |\n", work, own, unit, peer, own/peer, goal)
}
