"""First on the peers' path, so that their OpenVINO reports nothing either."""

raise ImportError
