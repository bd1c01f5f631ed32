// Calls, objects and collections in known numbers. Prints its collections and its result.
using System;
using System.Threading;

namespace Game {
    class Enemy { public long x, y; }
    class Box<T> { public T item; public T Get() { return item; } }

    static class Known {
        static object kept;

        static int Fib(int n) { return n < 2 ? n : Fib(n - 1) + Fib(n - 2); }
        static int Add(int a) { return a + 1; }
        static int Add(int a, string b) { return a + b.Length; }
        static void Spawn() { kept = new Enemy(); }

        static void Fall(int depth) {
            if (depth == 0) throw new InvalidOperationException();
            try { Fall(depth - 1); } finally { Tidy(); }
        }
        static void Tidy() { }
        static int Null(Enemy enemy) { return (int)enemy.x; }
        static void Survive() {
            try { Fall(4); } catch (InvalidOperationException) { Recover(); }
            try { Null(null); } catch (NullReferenceException) { Recover(); }
        }
        static void Recover() { }

        static void Work() { for (int i = 0; i < 5000; i++) Spawn(); }

        static long Spin() {
            long sum = 0;
            for (long i = 0; i < 300000000; i++) sum += i ^ sum;
            return sum;
        }

        static int Main(string[] arguments) {
            if (arguments.Length > 0) return Spin() == 1 ? 1 : 0;
            var threads = new Thread[3];
            for (int i = 0; i < threads.Length; i++) {
                threads[i] = new Thread(Work) { Name = "worker " + i };
                threads[i].Start();
            }
            for (int i = 0; i < 100; i++) Survive();
            for (int i = 0; i < 4; i++) GC.Collect();
            foreach (var thread in threads) thread.Join();
            int result = Fib(15) + Add(1) + Add(2) + Add(3, "ab") + new Box<int>().Get();
            for (int i = 0; i < 7; i++) result += int.Parse("1");
            Console.WriteLine(GC.CollectionCount(0) + " " + GC.CollectionCount(1) + " " + result);
            return 0;
        }
    }
}
