@echo off
title riceleaf
if not exist "%~dp0program\python.exe" goto zipped
echo riceleaf is starting, and will open in your browser. The first start takes longer.
echo Keep this window open while you work. Close it when you have finished.
echo.
"%~dp0program\python.exe" -m riceleaf desk %*
if not errorlevel 1 exit /b 0
pause
exit /b 1

:zipped
echo riceleaf cannot start from inside the ZIP, or away from its "program" folder.
echo Right-click the ZIP and choose "Extract All". Then start riceleaf from the new folder.
pause
exit /b 1
