"""The `riceleaf` command: arguments in, text out."""
