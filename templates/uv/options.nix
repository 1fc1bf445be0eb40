{ pkgs }:
{
  python = pkgs.python313;
  # Whatever `wheelmoor venv` says is missing, such as pkgs.ffmpeg-headless.
  libraries = [ ];
}
