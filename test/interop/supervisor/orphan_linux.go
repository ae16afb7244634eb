package main

import "syscall"

// endWithParent keeps a test that kills the supervisor from leaving its collector behind.
func endWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
}
