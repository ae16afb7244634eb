package main

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// With this gate, a collector that has no config yet idles instead of exiting. Upstream sets it too.
const allowNoPipelines = "--feature-gates=service.AllowNoPipelines"

const stopTimeout = 10 * time.Second

var healthClient = &http.Client{
	Timeout:   time.Second,
	Transport: &http.Transport{DisableKeepAlives: true},
}

// collector is one run of the collector's process.
type collector struct {
	command   *exec.Cmd
	startedAt time.Time
	exited    chan struct{}
}

func startCollector(executable string, store storage) (*collector, error) {
	output, err := os.Create(store.path(collectorLogFile))
	if err != nil {
		return nil, err
	}
	defer output.Close()

	command := exec.Command(executable, "--config", store.path(effectiveFile), allowNoPipelines)
	command.Stdout = output
	command.Stderr = output
	command.SysProcAttr = endWithParent()
	if err := command.Start(); err != nil {
		return nil, err
	}
	started := &collector{command: command, startedAt: time.Now(), exited: make(chan struct{})}
	go func() {
		_ = command.Wait() // The exit code is read from ProcessState.
		close(started.exited)
	}()
	return started, nil
}

func (c *collector) stop() {
	_ = c.command.Process.Signal(syscall.SIGTERM)
	select {
	case <-c.exited:
	case <-time.After(stopTimeout):
		_ = c.command.Process.Kill()
		<-c.exited
	}
}

func validateConfig(executable string, store storage, text string) error {
	if err := store.write(candidateFile, []byte(text)); err != nil {
		return err
	}
	command := exec.Command(executable, "validate", "--config", store.path(candidateFile), allowNoPipelines)
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("the collector rejected the config (%w): %s", err, lastText(output, 4096))
	}
	return nil
}

// logTail is empty, or a line break and the end of the collector's output.
func logTail(store storage, kibibytes int) string {
	output, err := os.ReadFile(store.path(collectorLogFile))
	if err != nil || kibibytes <= 0 {
		return ""
	}
	return "\n" + lastText(output, kibibytes*1024)
}

// lastText returns valid UTF-8, without which Go's protobuf would not encode the report.
func lastText(output []byte, limit int) string {
	tail := output[max(0, len(output)-limit):]
	return strings.TrimSpace(strings.ToValidUTF8(string(tail), ""))
}

func isReady(healthAddress string) bool {
	response, err := healthClient.Get("http://" + healthAddress)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

func freeLoopbackAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	return listener.Addr().String(), nil
}
