"""The demo's programs and runs and the published selections, installed as `lift.data`."""
