@"%~dp0python.exe" -m riceleaf %*
