// Works for each line of its input.
package main

import (
	"bufio"
	"fmt"
	"os"
)

//go:noinline
func work() (sum uint64) {
	for i := uint64(0); i < 100_000_000; i++ {
		sum = sum*31 + i
	}
	return sum
}

func main() {
	fmt.Println("ready")
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		fmt.Println(work())
	}
}
