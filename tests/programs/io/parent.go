// Writes a file, reads it back, and runs its arguments. With cgo, os/user brings in the C library.
package main

import (
	"os"
	"os/exec"
	"os/user"
)

func main() {
	user.Current()
	os.WriteFile("from_go", make([]byte, 1000000), 0600)
	os.ReadFile("from_go")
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
