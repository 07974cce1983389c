"""The release number, read by the build and recorded in every saved result."""

VERSION = "0.2.0"
