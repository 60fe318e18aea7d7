# promtool test rules alerts.test.yml. GPU 0 and the job `slow` are in trouble; the others are not.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'gpu_temperature_celsius{gpu_id="0"}', values: 86x9 }
      - { series: 'gpu_temperature_celsius{gpu_id="1"}', values: 85x9 }
      - { series: 'gpu_memory_free_bytes{gpu_id="0"}', values: 7x9 }
      - { series: 'gpu_memory_free_bytes{gpu_id="1"}', values: 9x9 }
      - { series: 'gpu_memory_total_bytes{gpu_id="0"}', values: 100x9 }
      - { series: 'gpu_memory_total_bytes{gpu_id="1"}', values: 100x9 }
      - { series: 'gpu_up{gpu_id="0"}', values: 0x9 }
      - { series: 'gpu_up{gpu_id="1"}', values: 1x9 }
      - { series: 'step_duration_seconds_bucket{job="slow",le="5"}', values: 0+90x9 }
      - { series: 'step_duration_seconds_bucket{job="slow",le="10"}', values: 0+100x9 }
      - { series: 'step_duration_seconds_bucket{job="slow",le="+Inf"}', values: 0+100x9 }
      - { series: 'step_duration_seconds_bucket{job="fast",le="5"}', values: 0+99x9 }
      - { series: 'step_duration_seconds_bucket{job="fast",le="10"}', values: 0+100x9 }
      - { series: 'step_duration_seconds_bucket{job="fast",le="+Inf"}', values: 0+100x9 }
    alert_rule_test:
      - eval_time: 8m
        alertname: GPUTemperatureHigh
        exp_alerts:
          - exp_labels: { severity: warning, gpu_id: "0" }
            exp_annotations: { summary: GPU 0 is at 86 C }
      - eval_time: 8m
        alertname: GPUMemoryHigh
        exp_alerts:
          - exp_labels: { severity: warning, gpu_id: "0" }
            exp_annotations: { summary: The VRAM of GPU 0 is above the guard }
      - eval_time: 8m
        alertname: GPULost
        exp_alerts:
          - exp_labels: { severity: critical, gpu_id: "0" }
            exp_annotations: { summary: GPU 0 does not answer }
      - eval_time: 8m
        alertname: StepTimeHigh
        exp_alerts:
          - exp_labels: { severity: warning, job: slow }
            exp_annotations: { summary: The 95th percentile of step time is above 5 s }
