// Prints the nanoseconds of CPU time that many small allocations took.
using System;
using System.Diagnostics;

class Costly {
    public static object Kept;

    static void Handle() {
        for (int i = 0; i < 30; i++) Kept = new int[2];
    }

    static void Main() {
        TimeSpan start = Process.GetCurrentProcess().TotalProcessorTime;
        for (int i = 0; i < 150000; i++) Handle();
        Console.WriteLine((Process.GetCurrentProcess().TotalProcessorTime - start).Ticks * 100);
    }
}
