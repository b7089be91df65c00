@echo off
rem On Windows the client starts the MCP server through this file, since Git's shell is seldom on PATH.
setlocal
rem A program in the user's project must never stand in for one of these.
set "NoDefaultCurrentDirectoryInExePath=1"
set "posix_shell=%CLAUDE_CODE_GIT_BASH_PATH%"
for %%G in (git.exe) do set "git_folder=%%~dp$PATH:G"
if not exist "%posix_shell%" if defined git_folder set "posix_shell=%git_folder%..\bin\sh.exe"
if not exist "%posix_shell%" if defined git_folder set "posix_shell=%git_folder%..\..\bin\sh.exe"
if not exist "%posix_shell%" set "posix_shell=%ProgramFiles%\Git\bin\sh.exe"
if not exist "%posix_shell%" set "posix_shell=%LOCALAPPDATA%\Programs\Git\bin\sh.exe"
if not exist "%posix_shell%" (
  echo dreamhooks needs Git for Windows. Install it, or set CLAUDE_CODE_GIT_BASH_PATH to its bash.exe. 1>&2
  exit /b 1
)
set "launcher=%~dp0dreamhooks"
"%posix_shell%" "%launcher:\=/%" %*
