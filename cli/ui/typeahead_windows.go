package ui

import "golang.org/x/sys/windows"

func dropTypedAhead(fd int) { _ = windows.FlushConsoleInputBuffer(windows.Handle(fd)) }
