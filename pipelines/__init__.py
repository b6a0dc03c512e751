"""Built-in recipes, installed as `lift.pipelines`."""
