"""The benchmarks behind ./dev bench. Each bench_NAME.py has a `run(bench)` and is found by its name."""
