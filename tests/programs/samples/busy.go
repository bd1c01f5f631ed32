// Uses the CPU in two goroutines.
package main

import "sync"

//go:noinline
func churn() (sum int) {
	for i := 0; i < 200_000_000; i++ {
		sum += i ^ sum>>3
	}
	return
}

//go:noinline
func work() int { return churn() + 1 }

func main() {
	var group sync.WaitGroup
	for i := 0; i < 2; i++ {
		group.Add(1)
		go func() {
			work()
			group.Done()
		}()
	}
	group.Wait()
}
