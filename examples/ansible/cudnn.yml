# Makes every computer match a project's cudnnctl.lock, and collects a snapshot of each for `cudnnctl diff`.
#
#   ansible-playbook -i hosts cudnn.yml -e project=/srv/trainer -e accept_license=true
#   cudnnctl diff snapshots/*.json
#
# cudnnctl and the project have to be on each computer already. For Windows hosts, use ansible.windows.win_command.
- name: Match cudnnctl.lock
  hosts: all
  gather_facts: false
  vars:
    cudnnctl: cudnnctl
    accept_license: false
    snapshots: "{{ playbook_dir }}/snapshots"
    remote_snapshot: "{{ project }}/.cudnnctl-snapshot.json"
  tasks:
    - name: Sync
      ansible.builtin.command:
        argv: >-
          {{ [cudnnctl, 'sync', '--yes', '--json']
             + (['--accept-license'] if accept_license | bool else [])
             + (['--dry-run'] if ansible_check_mode else []) }}
        chdir: "{{ project }}"
      register: sync
      check_mode: false
      changed_when: >-
        (sync.stdout | from_json).changed | default(false)
        or (ansible_check_mode and (sync.stdout | from_json).drift | default([]) | length > 0)

    - name: Collect a snapshot
      when: not ansible_check_mode
      block:
        - name: Record the computer
          ansible.builtin.command:
            argv: ["{{ cudnnctl }}", snapshot, --yes, -o, "{{ remote_snapshot }}"]
            chdir: "{{ project }}"
          changed_when: false

        - name: Fetch the record
          ansible.builtin.fetch:
            src: "{{ remote_snapshot }}"
            dest: "{{ snapshots }}/{{ inventory_hostname }}.json"
            flat: true
          changed_when: false
      always:
        - name: Leave nothing behind
          ansible.builtin.file:
            path: "{{ remote_snapshot }}"
            state: absent
          changed_when: false
