package ui

import "golang.org/x/sys/unix"

func dropTypedAhead(fd int) { _ = unix.IoctlSetInt(fd, unix.TCFLSH, unix.TCIFLUSH) }
