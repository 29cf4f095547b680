package process

import (
	"bufio"
	"io"
	"os"
	"time"

	"tfstage/internal/model/bug"
)

// ByLines returns a file for a process's output that reaches to in whole lines, or to itself if that is a file.
// drain is called once the process has ended. A child that it has left behind can go on printing.
func ByLines(to io.Writer) (output *os.File, drain func(), err error) {
	if file, ok := to.(*os.File); ok {
		return file, func() {}, nil
	}
	pipe, output, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	lines := make(chan []byte, queuedChunks)
	read := bug.Go(func() {
		defer pipe.Close()
		defer close(lines)
		for reader := bufio.NewReader(pipe); ; {
			line, err := reader.ReadBytes('\n')
			if lines <- line; err != nil {
				return
			}
		}
	})
	passed := bug.Go(func() {
		for line := range lines {
			_, _ = to.Write(line) // a reader that has gone away must not stop the process
		}
	})
	return output, func() {
		output.Close()
		select {
		case <-read:
			<-passed
		case <-time.After(time.Second):
		}
	}, nil
}
