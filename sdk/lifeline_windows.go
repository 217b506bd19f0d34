package sdk

import "os"

// endWithHost waits until the host has gone, and then ends this process.
func endWithHost() {
	if host, err := os.FindProcess(os.Getppid()); err == nil {
		if _, err := host.Wait(); err == nil {
			os.Exit(1)
		}
	}
}
