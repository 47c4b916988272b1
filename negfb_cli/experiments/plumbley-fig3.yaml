description: One input component lies above the threshold alpha, so one output stays active.
repeats: 10

rule:
  name: plumbley
  outputs: 2
  alpha: 2.5
  beta: 1.0
  init: {W: {kind: normal, scale: 0.1}, V: {kind: normal, scale: 0.1}}

input:
  sources: {kind: gaussian, variances: [4, 2, 1, 0]}

schedule:
  steps: 1e5
  rate: {W: 2e-3, V: 1e-2}
  decay: {kind: inverse-time, steps: 2000}
