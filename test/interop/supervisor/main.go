// A stand-in for the upstream OpAMP supervisor, for the interoperability tests.
//
// It is not the upstream program. It reads that program's config format and imitates what a server
// sees of it, on the real opamp-go client and with a real collector. Where upstream learns health
// and the effective config from the collector's OpAMP extension, the stand-in polls a health_check
// extension and reports the merged text, with secrets and ${env:...} references as written.
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"
)

// timing holds intervals that upstream's file has no keys for, and that tests want shorter.
type timing struct {
	heartbeat    time.Duration
	restartDelay time.Duration
}

func main() {
	// Linux ties a child's parent-death signal to the thread that started it.
	runtime.LockOSThread()
	log.SetPrefix("stand-in supervisor: ")

	var intervals timing
	path := flag.String("config", "supervisor.yaml", "the config file, in upstream's format")
	flag.DurationVar(&intervals.heartbeat, "heartbeat", 30*time.Second, "heartbeat or poll interval")
	flag.DurationVar(&intervals.restartDelay, "restart-delay", 5*time.Second, "wait after a crash")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	settings, err := loadSettings(ctx, *path)
	if err != nil {
		log.Fatalf("%s cannot be used: %v", *path, err)
	}
	supervisor, err := newSupervisor(settings, intervals)
	if err != nil {
		log.Fatal(err)
	}
	if err := supervisor.run(ctx); err != nil {
		log.Fatal(err)
	}
}
