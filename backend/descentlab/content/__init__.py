"""What ships ready-made: presets and lessons."""
