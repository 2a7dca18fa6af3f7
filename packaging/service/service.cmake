# The units of the .deb. Each does nothing until its home is set up.

function(p2hp_unit manager)
  list(JOIN P2HP_SERVICE_POLICY "\n" policy)
  configure_file(service/p2hp.service.in ${manager}/p2hp.service @ONLY)
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/${manager}/p2hp.service"
          DESTINATION lib/systemd/${manager} COMPONENT service EXCLUDE_FROM_ALL)
endfunction()

block()
  set(description "P2HP node of the system user")
  set(documentation "man:p2hp-system(1)")
  set(home /var/lib/p2hp)
  set(order "Wants=network-online.target\nAfter=network-online.target")
  set(terms "User=p2hp\nNoNewPrivileges=yes\nProtectSystem=full")
  set(wanted_by multi-user.target)
  p2hp_unit(system)

  set(description "P2HP node of a volunteer")
  set(documentation "man:p2hp-join(1)")
  set(home %h)
  set(order "")
  set(terms "CPUWeight=1\nIOWeight=1")
  set(wanted_by default.target)
  p2hp_unit(user)
endblock()

install(PROGRAMS service/p2hp-system TYPE BIN COMPONENT service EXCLUDE_FROM_ALL)
