# Alert rules for the metrics of `swarmboy monitor --listen` and of swarmboy_watchdog::Metrics.
groups:
  - name: swarmboy
    rules:
      - alert: GPUTemperatureHigh
        expr: gpu_temperature_celsius > 85
        for: 1m
        labels: { severity: warning }
        annotations: { summary: "GPU {{ $labels.gpu_id }} is at {{ $value }} C" }
      - alert: GPUMemoryHigh
        expr: 1 - gpu_memory_free_bytes / gpu_memory_total_bytes > 0.92
        for: 1m
        labels: { severity: warning }
        annotations: { summary: "The VRAM of GPU {{ $labels.gpu_id }} is above the guard" }
      - alert: GPULost
        expr: gpu_up == 0
        labels: { severity: critical }
        annotations: { summary: "GPU {{ $labels.gpu_id }} does not answer" }
      - alert: StepTimeHigh
        expr: histogram_quantile(0.95, rate(step_duration_seconds_bucket[5m])) > 5
        for: 1m
        labels: { severity: warning }
        annotations: { summary: "The 95th percentile of step time is above 5 s" }
