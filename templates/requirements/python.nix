# Write wheels.json with: nix run .#pin -- -r requirements.txt --output wheels.json
{ pkgs, ... }:
pkgs.python313.pkgs.buildPinnedEnv { pins = ./wheels.json; }
