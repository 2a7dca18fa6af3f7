# How systemd treats a node: lines of the .deb's units and of those that --install-service writes.
set(P2HP_SERVICE_POLICY
  Restart=on-failure RestartSec=15 RestartPreventExitStatus=2 KillMode=mixed OOMPolicy=continue
  Delegate=yes)
