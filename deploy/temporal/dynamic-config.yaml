# The default polling rate adds tens of milliseconds to every step of a workflow.
history.transferProcessorMaxPollRPS:
  - value: 1000
