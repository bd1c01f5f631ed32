// Serves thousands of requests, of which one waits for full collections of a large heap.
using System;
using System.Runtime.CompilerServices;

class Planted {
    static object[] cache = new object[6000000];
    static long sum;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Compact() {
        // One alone may take less than another request spends preempted.
        for (int i = 0; i < 10; i++) GC.Collect();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Handle(int id) {
        for (int i = 0; i < 100; i++) sum += i;
        if (id == 3217) Compact();
    }

    static void Main() {
        for (int i = 0; i < cache.Length; i++) cache[i] = i < 50000 ? new int[1] : cache[i * 31L % 50000];
        for (int id = 0; id < 5000; id++) Handle(id);
    }
}
