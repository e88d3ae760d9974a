"""The operator's end of a dig: steering by mouse, keys and controllers, and the camera's screen."""
