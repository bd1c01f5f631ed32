// Writes a file, reads it back, and runs its arguments. With cgo, os/user brings in the C library.
package main

import (
	"os"
	"os/exec"
	"os/user"
	"runtime"
)

// The file's bytes must be the main thread's. Once another thread and a child have both ended, the kernel's
// count no longer tells theirs apart.
func init() {
	runtime.LockOSThread()
}

func main() {
	user.Current()
	os.WriteFile("from_go", make([]byte, 1000000), 0600)
	os.ReadFile("from_go")
	runtime.UnlockOSThread()
	if len(os.Args) == 1 {
		return
	}
	child := exec.Command(os.Args[1], os.Args[2:]...)
	child.Stdout = os.Stdout
	if os.Getenv("CLEAN") != "" {
		child.Env = []string{"A=1"}
	}
	if child.Run() != nil {
		os.Exit(1)
	}
}
